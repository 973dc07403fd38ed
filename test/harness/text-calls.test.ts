import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { replayCall } from '../../src/main/harness/replay-call.ts';
import { NO_SPEND } from '../../src/shared/spend.ts';
import { isRunning, node, useEnvironment } from '../process/processes.ts';
import { makeScratch, type Scratch } from '../support/scratch.ts';
import { agentCall, inOrder, printed, run } from './calls.ts';

let scratch: Scratch;
beforeEach(() => {
  scratch = makeScratch();
  useEnvironment({ PATH: '/usr/bin:/bin', HOME: scratch.dir });
});
afterEach(() => scratch.remove());

const command = (command: string | string[]) => ({ kind: 'command', command }) as const;
const shellAgent = (script: string, prompt?: string) => agentCall({ cmd_template: ['sh', '-c', script] }, prompt);

describe('a command', () => {
  test('gives its stdout as its text, between a prompt entry and an exit record', async () => {
    const result = await run(command('echo "$FANFOLD_TASK $PWD"; echo aside >&2; cat'), scratch.dir, {
      env: { FANFOLD_TASK: 'build' },
    });
    expect(result).toMatchObject({ text: `build ${scratch.dir}\n`, spend: NO_SPEND });
    expect(result.problem).toBeUndefined();
    expect(result.entries[0].kind).toBe('prompt');
    expect(result.entries).toContainEqual({ kind: 'output', stream: 'stderr', text: 'aside\n' });
    expect(result.records.at(-1)).toMatchObject({ type: 'exit', code: 0, answer: result.text });
  });

  test('given as a list meets no shell', async () => {
    expect((await run(command(['printf', '%s', '$(touch x); *']), scratch.dir)).text).toBe('$(touch x); *');
  });

  test.each([
    ['seq 1 9000; exit 3', /^The command exited with status 3:\n[\d\n]{1,3000}\n9000$/],
    ['kill -KILL $$', /ended by SIGKILL/],
    [['no-such-program'], /"no-such-program" was not found/],
    [['/etc/passwd'], /is not executable/],
    [['echo', 'a\0b'], /could not start/],
    [[], /could not start/],
    [['echo', 'x'.repeat(300_000)], /more text than a command line holds/],
  ])('that fails says how (%#)', async (words, message) => {
    const { problem, spend } = await run(command(words), scratch.dir);
    expect(problem).toMatchObject({ code: 'command', message: expect.stringMatching(message) });
    expect(spend).toEqual(NO_SPEND);
  });

  test('in a missing folder blames the folder', async () => {
    expect((await run(command('true'), scratch.path('gone'))).problem?.code).toBe('workspace');
  });

  test('that outlasts its limit times out, even if it then exits 0', async () => {
    const result = await run(command('trap "exit 0" TERM; sleep 300 & wait'), scratch.dir, { timeoutS: 0.3 });
    expect(result.problem?.code).toBe('timeout');
  });

  test('does not start once the signal has aborted', async () => {
    const result = await run(command('touch ran'), scratch.dir, { signal: AbortSignal.abort() });
    expect(result.problem?.code).toBe('cancelled');
    expect(existsSync(scratch.path('ran'))).toBe(false);
  });

  test('with a huge output keeps its start and end as text, and all of it in the transcript', async () => {
    const { text, entries } = await run(command('seq 1 700000'), scratch.dir);
    expect(text).toMatch(/^1\n2\n.*\n\[… 3,788,895 characters left out.*\n700000\n$/s);
    expect(text.length).toBeLessThan(1_000_100);
    expect(entries.reduce((sum, entry) => sum + (entry.kind === 'output' ? entry.text.length : 0), 0)).toBe(4_788_895);
  });
});

describe('a generic agent', () => {
  test('gets its system prompt and the prompt on stdin, and its tokens are estimated', async () => {
    const result = await run(agentCall({ cmd_template: ['cat'], system_prompt: 'Be brief.' }, 'Say hi'), scratch.dir);
    expect(result.text).toBe('Be brief.\n\nSay hi');
    expect(result.spend).toEqual({ ...NO_SPEND, input_tokens: 5, output_tokens: 5, estimated: true, unpriced: true });
  });

  test('with a price has a cost, and a schema goes in its prompt', async () => {
    const price = { input: 1e6, cached_input: 0, output: 1e6 };
    const result = await run(
      agentCall({ cmd_template: ['cat'], price }, 'Go.', { schema: { type: 'array' } }),
      scratch.dir,
    );
    expect(result.text).toMatch(/^Go\..*\{"type":"array"\}$/s);
    expect(result.spend?.usd).toBe(2 * Math.ceil(result.text.length / 4));
    expect(result.spend?.unpriced).toBeUndefined();
  });

  test('has its placeholders replaced in one pass', async () => {
    const cmd_template = ['printf', '%s|', '{prompt}', '{model}@{workspace}', '{other}'];
    const result = await run(agentCall({ cmd_template, model: 'm', args: ['end'] }, '-{model} $& $(x)'), scratch.dir);
    expect(result.text).toBe(`-{model} $& $(x)|m@${scratch.dir}|{other}|end|`);
  });

  test('is told how to ask a question where its template says, and gets its system prompt once', async () => {
    const agent = { cmd_template: ['printf', '%s|%s', '{instructions}', '{prompt}'], system_prompt: 'Be brief.' };
    const { text, spend } = await run(agentCall(agent, 'Go.'), scratch.dir);
    expect(text).toMatch(/^You are working unattended.*`BLOCKED: <your question>`[^\n]*\n\nBe brief\.\|Go\.$/);
    expect(spend?.input_tokens).toBe(Math.ceil((text.length - '|'.length) / 4));

    const untold = await run(agentCall({ ...agent, cmd_template: ['cat'] }, 'Go.'), scratch.dir);
    expect(untold.text).toBe('Be brief.\n\nGo.');
  });

  test('a 300 KB prompt arrives whole by stdin or file, and an argument is refused with the fix', async () => {
    const prompt = 'né 🙂 '.repeat(40_000);
    expect((await run(agentCall({ cmd_template: ['cat'] }, prompt), scratch.dir)).text).toBe(prompt);

    const cmd_template = ['sh', '-c', 'echo "$0" >&2; cat "$0" -', '{prompt_file}'];
    const byFile = await run(agentCall({ cmd_template }, prompt), scratch.dir);
    expect(byFile.text).toBe(prompt);
    const path = byFile.entries.find((entry: any) => entry.stream === 'stderr') as any;
    expect(existsSync(path.text.trim())).toBe(false);
    expect(readdirSync(scratch.dir)).toEqual([]);

    const byArgument = await run(agentCall({ cmd_template: ['echo', '{prompt}'] }, prompt), scratch.dir);
    expect(byArgument.problem?.next).toContain('{prompt_file}');
    expect(byArgument.spend).toEqual(NO_SPEND);
  });

  test('need not read its prompt', async () => {
    const result = await run(shellAgent('echo fine', 'x'.repeat(3_000_000)), scratch.dir);
    expect([result.text, result.problem]).toEqual(['fine\n', undefined]);
  });

  test('text written one byte at a time arrives exactly', async () => {
    const source = `(async () => { for (const byte of Buffer.from('né 東京 🙂')) {
      fs.writeSync(1, Buffer.of(byte)); await new Promise((go) => setTimeout(go, 15)); } })()`;
    const { text, entries } = await run(agentCall({ cmd_template: [node, '-e', source] }), scratch.dir);
    expect(text).toBe('né 東京 🙂');
    expect(entries.map((entry) => (entry.kind === 'output' ? entry.text : '')).join('')).toBe(text);
  });

  test('a background child that holds stdout is ended when the agent exits', async () => {
    const result = await run(shellAgent('sleep 300 & echo $! > pid; echo the answer'), scratch.dir);
    expect([result.text, result.problem]).toEqual(['the answer\n', undefined]);
    expect(isRunning(Number(readFileSync(scratch.path('pid'), 'utf8')))).toBe(false);
  });

  test('one that ignores SIGTERM and has a detached child is cancelled only once both are gone', async () => {
    writeFileSync(scratch.path('loop'), 'trap "" TERM; echo $$ >> pids; echo "$1"; while :; do sleep 1; done');
    const script = 'trap "" TERM; echo $$ >> pids; (setsid sh loop partial &); while :; do sleep 1; done';
    const result = await run(shellAgent(script), scratch.dir, { stopAt: printed('partial') });
    expect(result).toMatchObject({ text: 'partial\n', problem: { code: 'cancelled' } });
    const pids = readFileSync(scratch.path('pids'), 'utf8').trim().split('\n').map(Number);
    expect(pids.map(isRunning)).toEqual([false, false]);
  });

  test('a spent quota is a rate limit with a time, and costs nothing', async () => {
    const before = Date.now();
    const result = await run(shellAgent('echo "Your quota is spent for the next hour." >&2; exit 1'), scratch.dir);
    expect(result.problem).toMatchObject({ code: 'rate_limit', message: expect.stringContaining('quota is spent') });
    expect(result.retryAt).toBeGreaterThanOrEqual(before + 3_600_000);
    expect(result.retryAt).toBeLessThanOrEqual(Date.now() + 3_600_000);
    expect(result.spend).toEqual(NO_SPEND);
  });

  test.each([
    ['echo "rate limit exceeded is what the API says"', undefined],
    ['echo "Rate limit exceeded is now handled"; seq 5; exit 1', 'agent_error'],
    ['echo "Error: invalid API key" >&2; exit 1', 'auth'],
    ['exec env no-such-interpreter', 'agent_missing'],
  ])('that runs `%s` gives %s', async (script, code) => {
    expect((await run(shellAgent(script), scratch.dir)).problem?.code).toBe(code);
  });

  test('is replayed as answered only if its exit was recorded', async () => {
    const call = shellAgent('echo answer', 'p'.repeat(200_000));
    const { records, spend } = await run(call, scratch.dir);
    const bare = { ...call, prompt: '' };
    expect(await replayCall(bare, inOrder(records))).toEqual({ text: 'answer\n', spend });
    expect(await replayCall(bare, inOrder(records.slice(0, -1)))).toMatchObject({
      text: 'answer\n',
      problem: { code: 'interrupted' },
      spend,
    });
  });
});

test.each(['claude', 'codex', 'generic'] as const)(
  'a missing %s program is agent_missing and free',
  async (harness) => {
    const result = await run(agentCall({ harness, bin: scratch.path('nothing'), cmd_template: ['x'] }), scratch.dir);
    expect(result.problem).toMatchObject({ code: 'agent_missing', next: expect.stringContaining('Install') });
    expect(result.spend).toEqual(NO_SPEND);
  },
);
