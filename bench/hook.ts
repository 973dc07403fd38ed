// The compaction hook, started as `hook install` has a host start it, on a project that has a journal.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AS_NODE } from '../src/main/process/own-runtime.ts';
import { timed, timedFanfold } from './processes.ts';
import { type Figure, milliseconds, type Row, ratio } from './row.ts';

const GOAL = 'Add auth flow';
const LARGE_BYTES = 100e6;
/** A start-up is short and noisy, so each round takes several. */
const STARTS_A_ROUND = 5;
/** Loaded ahead of the hook in the runs that measure memory. */
const REPORT_PEAK = "process.on('exit', () => process.stderr.write(String(process.resourceUsage().maxRSS)));";

const SOURCE_LINE = '    if (user.name === "é") {\tthrow new Error("No access to " + path); } // see C:\\docs\n';
/** Characters of tool output, in turn: mostly short, now and then a whole file. */
const OUTPUT_SIZES = [60, 300, 120, 2500, 80, 900, 200, 9000, 150, 400, 1500, 30_000];

type Exchange = (tool: string, args: object, output: string, id: string) => object[];

const timestamp = '2025-01-01T10:00:00.000Z';
const uuid = '3e7454a0-cc81-4972-8725-159daea83f67';
const usage = { input_tokens: 12, cache_read_input_tokens: 90_000, output_tokens: 50, service_tier: 'standard' };

/** Claude Code stores a tool's output twice in its line, and each message again in a line of its own. */
const claude: Exchange = (tool, input, output, id) => {
  const ending = { uuid, timestamp, userType: 'external', cwd: '/home/me/app', sessionId: uuid, gitBranch: 'main' };
  const said = { role: 'assistant', content: [{ type: 'text', text: 'I will look at that next.' }], usage };
  const call = { role: 'assistant', content: [{ type: 'tool_use', id, name: tool, input }], usage };
  const result = { role: 'user', content: [{ tool_use_id: id, type: 'tool_result', content: output }] };
  return [
    ...[said, call].map((message) => ({ parentUuid: uuid, isSidechain: false, message, type: 'assistant', ...ending })),
    { parentUuid: uuid, isSidechain: false, type: 'user', message: result, toolUseResult: output, ...ending },
    ...[call, result].map((message) => ({ type: 'api-request-blob', sessionId: uuid, message })),
  ];
};

const codex: Exchange = (tool, args, output, id) => {
  const line = (type: string, payload: object): object => ({ timestamp, ordinal: 1, type, payload });
  const item = tool.startsWith('fanfold_')
    ? { type: 'McpToolCall', id, server: 'fanfold', tool, arguments: args, result: { content: [{ text: output }] } }
    : { type: 'CommandExecution', id, command: ['bash', '-lc', 'cat a.ts'], aggregated_output: output, exit_code: 0 };
  return [
    line('response_item', { type: 'function_call', name: tool, arguments: JSON.stringify(args), call_id: id }),
    line('event_msg', { type: 'item_completed', thread_id: uuid, turn_id: uuid, item }),
    line('response_item', { type: 'function_call_output', call_id: id, output }),
    line('event_msg', { type: 'token_count', info: { total_token_usage: usage, last_token_usage: usage } }),
  ];
};

function source(length: number): string {
  return SOURCE_LINE.repeat(Math.ceil(length / SOURCE_LINE.length));
}

/** The goal is in the first call and the run in the last, so that the brief proves that all of it was read. */
function writeTranscript(file: string, exchange: Exchange, bytes: number, outputSizes = OUTPUT_SIZES): string {
  let calls = 0;
  const lines = (tool: string, args: object, output: string): string =>
    exchange(tool, args, output, `call_${calls++}`)
      .map((record) => `${JSON.stringify(record)}\n`)
      .join('');
  const wait = (run_id: string): string =>
    lines(
      'fanfold_wait',
      { run_id },
      JSON.stringify({ run_id, status: 'running', tasks: [{ id: 'a', status: 'running' }] }),
    );
  writeFileSync(file, lines('fanfold_decompose', { goal: GOAL }, source(5000)));
  while (statSync(file).size < bytes) {
    const reads = outputSizes.map((size) => lines('Read', { file_path: 'src/a.ts' }, source(size)));
    appendFileSync(file, reads.join('') + wait('earlier'));
  }
  appendFileSync(file, wait('the-last'));
  return file;
}

function prepare(dir: string): {
  home: string;
  hook: (transcript: string, env?: object) => { ms: number; stderr: string };
} {
  const [home, repo] = [join(dir, 'home'), join(dir, 'repo')];
  for (const folder of [home, repo]) mkdirSync(folder);
  timed('git', ['init', '-q'], repo, home);
  const tasks = Array.from({ length: 12 }, (_, index) => ({ id: `t${index}`, run: ['true'], isolation: 'none' }));
  writeFileSync(join(dir, 'plan.json'), JSON.stringify({ tasks }));
  timedFanfold(['run', join(dir, 'plan.json')], repo, home);
  timedFanfold(['hook', 'install', '--for', 'claude'], repo, home);
  const { command } = JSON.parse(readFileSync(join(home, '.claude', 'settings.json'), 'utf8')).hooks.SessionStart[0]
    .hooks[0];
  return {
    home,
    hook(transcript_path, env = {}) {
      const input = JSON.stringify({ transcript_path, cwd: repo, hook_event_name: 'SessionStart' });
      const { ms, stdout, stderr } = throughShell(command, input, { HOME: home, ...env });
      if (![`Goal: ${GOAL}`, 'Run the-last', '12 tasks'].every((text) => stdout.includes(text))) {
        throw new Error(`The hook missed something: ${stdout}${stderr}`);
      }
      return { ms, stderr };
    },
  };
}

function throughShell(
  command: string,
  input: string,
  env: NodeJS.ProcessEnv,
): { ms: number; stdout: string; stderr: string } {
  const began = performance.now();
  const { stdout, stderr } = spawnSync('/bin/sh', ['-c', command], { input, env, encoding: 'utf8' });
  return { ms: performance.now() - began, stdout, stderr };
}

export const smallHook: Row = {
  name: 'hook-small',
  async measure(dir, rounds) {
    const { home, hook } = prepare(dir);
    const transcript = writeTranscript(join(dir, 'small.jsonl'), claude, 100e3);
    const env = { HOME: home, ...AS_NODE, RUNTIME: process.execPath, EMPTY: join(dir, 'empty.js') };
    writeFileSync(env.EMPTY, '');
    // This fills the compile cache, as a person's first compaction does.
    hook(transcript);
    const [measured, bare]: [number[], number[]] = [[], []];
    for (let start = 0; start < rounds * STARTS_A_ROUND; start++) {
      measured.push(hook(transcript).ms / 1000);
      bare.push(throughShell('"$RUNTIME" "$EMPTY"', '', env).ms / 1000);
    }
    return [ratio('The hook on a small transcript, over bare start-up', 4, measured, bare)];
  },
};

export const largeHook: Row = {
  name: 'hook-large',
  async measure(dir, rounds) {
    const { hook } = prepare(dir);
    const [file, preload] = [join(dir, 'large.jsonl'), join(dir, 'peak.cjs')];
    writeFileSync(preload, REPORT_PEAK);
    const kinds: [string, Exchange, number[]][] = [
      ['100 MB from Claude Code', claude, OUTPUT_SIZES],
      ['100 MB from Codex', codex, OUTPUT_SIZES],
      ['A line of 100 MB', (...call) => claude(...call).slice(1, 3), [LARGE_BYTES * 0.47]],
    ];
    return kinds.flatMap(([what, exchange, sizes]): Figure[] => {
      writeTranscript(file, exchange, LARGE_BYTES, sizes);
      const runs = Array.from({ length: rounds }, () => hook(file, { NODE_OPTIONS: `--require "${preload}"` }));
      const peaks = runs.map(({ stderr }) => (Number(stderr) * 1024) / 1e6);
      const detail = `The most of: ${peaks.map(Math.round).join(', ')}. The file has ${Math.round(statSync(file).size / 1e6)} MB.`;
      return [
        milliseconds(
          what,
          2000,
          runs.map(({ ms }) => ms),
        ),
        { what: `${what}, peak memory in MB`, value: Math.max(...peaks), target: 200, detail },
      ];
    });
  },
};
