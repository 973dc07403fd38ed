import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { replayCall } from '../../src/main/harness/replay-call.ts';
import { useEnvironment } from '../process/processes.ts';
import { makeScratch } from '../support/scratch.ts';
import { agentCall, inOrder, printed, run } from './calls.ts';

const streams = fileURLToPath(new URL('../fixtures/streams/', import.meta.url));
const scratch = makeScratch();
afterAll(() => scratch.remove());
useEnvironment({ PATH: '/usr/bin:/bin', HOME: scratch.dir });
writeFileSync(scratch.path('cli'), '#!/bin/sh\neval "$PLAY"\n', { mode: 0o755 });

/** A call to a stand-in CLI that runs this script. */
const playing = (harness: any, PLAY: string, rest = {}, settings = {}) =>
  agentCall({ harness, bin: scratch.path('cli'), env: { PLAY, STREAMS: streams }, ...settings }, 'Go.', rest);
const cat = (name: string) => `cat "$STREAMS/${name}.jsonl"`;
const recorded = (name: string, status = 0, rest = {}) =>
  playing(name.split('-')[0], `${cat(name)}; exit ${status}`, rest);

const spend = (input_tokens: number, output_tokens: number, usd = 0, cached_input_tokens = 0) => ({
  input_tokens,
  cached_input_tokens,
  output_tokens,
  usd,
});
/** At the highest current rates of either vendor: $10, $1 if cached, and $50 a million. */
const guessed = (input: number, output: number, cached = 0) => ({
  ...spend(input, output, ((input - cached) * 10 + cached + output * 50) / 1e6, cached),
  usd_estimated: true,
});
const schema = { type: 'object', required: ['verdict'] };
const verdict = '{"verdict":"pass"}';
const thread = '01a2abe0-d1c8-7131-abe6-42d38a218f12';

// The exit status, what the call asked for, and what must come of it.
const cases: Record<string, [number, object, object]> = {
  'claude-auth-error': [1, {}, { text: '', code: 'auth', spend: spend(0, 0) }],
  'claude-budget-stop': [1, {}, { text: '', code: 'budget', spend: spend(2000, 100, 0.01) }],
  'claude-edit': [0, {}, { text: 'Created hello.txt.', spend: spend(3500, 150, 0.01606, 300) }],
  'claude-killed': [143, {}, { text: '', code: 'agent_error', spend: { ...guessed(1000, 1), estimated: true } }],
  'claude-permission-denied': [0, {}, { text: 'Done.', spend: spend(2000, 100, 0.01) }],
  'claude-rate-limit': [1, {}, { text: '', code: 'rate_limit', spend: spend(0, 0) }],
  'claude-resume': [
    0,
    { session: { id: 'x', spent: spend(3500, 150) } },
    { text: 'Second answer.', spend: spend(1000, 50, 0.005) },
  ],
  'claude-schema-missing': [0, { schema }, { text: 'It passes.', code: 'schema', spend: spend(2000, 100, 0.01) }],
  'claude-schema-retries': [1, { schema }, { text: '', code: 'schema', spend: spend(5000, 250, 0.025) }],
  'claude-structured': [0, { schema }, { text: verdict, spend: spend(1000, 50, 0.005) }],
  'claude-two-results': [0, { schema }, { text: verdict, spend: spend(4000, 200, 0.02) }],
  'claude-unknown-session': [1, {}, { text: '', code: 'agent_error', spend: spend(0, 0), sessionLost: true }],
  'codex-auth-error': [1, {}, { text: '', code: 'auth', spend: spend(0, 0) }],
  'codex-edit': [0, {}, { text: 'Created hello.txt.', spend: guessed(3300, 150, 300) }],
  'codex-killed': [1, {}, { text: '', code: 'agent_error' }],
  'codex-resume': [
    0,
    { session: { id: thread, spent: spend(3300, 150, 0, 300) } },
    { text: 'Second answer.', spend: guessed(1000, 50) },
  ],
  'codex-schema-rejected': [1, { schema }, { text: '', code: 'agent_error', spend: spend(0, 0) }],
  'codex-structured': [0, { schema }, { text: verdict, spend: guessed(1000, 50) }],
  'codex-usage-limit': [1, {}, { text: '', code: 'rate_limit', retryAt: new Date(2030, 2, 17, 17, 46).getTime() }],
};

const names = readdirSync(streams).flatMap((file) => /^((?:claude|codex)-.*)\.jsonl$/.exec(file)?.[1] ?? []);

test.each(names)('%s gives the right outcome, live and replayed', async (name) => {
  const [status, rest, expected] = cases[name];
  const call = recorded(name, status, rest);
  const { text, problem, spend, retryAt, sessionLost, sessionId, raw, records } = await run(call, scratch.dir);
  expect({ text, code: problem?.code, spend, retryAt, sessionLost }).toEqual(expected);
  const lines = readFileSync(`${streams}${name}.jsonl`, 'utf8').trimEnd().split('\n');
  expect(raw).toEqual(lines);
  const first = JSON.parse(lines[0]);
  expect(sessionId).toBe(sessionLost ? undefined : (first.session_id ?? first.thread_id));
  if (problem) expect(problem.next).toBeTruthy();

  const replayed = await replayCall({ ...call, prompt: '' }, inOrder(records.slice(0, -1)));
  expect([replayed.text, replayed.spend, replayed.sessionId]).toEqual([text, spend, sessionId]);
  expect(replayed.problem?.code).toBe(problem && 'interrupted');
});

test('both CLIs read alike in the transcript, with paths as in the repository', async () => {
  for (const name of ['claude-edit', 'codex-edit']) {
    const { entries } = await run(recorded(name), scratch.dir, { root: '/workspace' });
    const latest = new Map(entries.map((entry: any) => [`${entry.kind} ${entry.id}`, entry]));
    expect([...latest.values()]).toMatchObject([
      { kind: 'prompt', text: 'Go.' },
      { kind: 'tool', action: 'edit', title: 'hello.txt', ...(name === 'claude-edit' && { detail: '+hello' }) },
      { kind: 'tool_result', ok: true },
      { kind: 'tool', action: 'run', title: 'cat hello.txt' },
      { kind: 'tool_result', ok: true, text: expect.stringMatching(/^hello/) },
      { kind: 'message', text: 'Created hello.txt.' },
    ]);
  }
});

test('a price gives Codex a cost, and wins over the one that Claude reports', async () => {
  const price = { input: 10, cached_input: 1, output: 100 };
  expect((await run(playing('codex', cat('codex-edit'), {}, { price }), scratch.dir)).spend).toEqual(
    spend(3300, 150, 0.0453, 300),
  );
  expect((await run(playing('claude', cat('claude-edit'), {}, { price }), scratch.dir)).spend?.usd).toBe(0.0473);
});

test.each(['claude', 'codex'])('a stop after the final result of %s is still a success', async (harness) => {
  const stopAt = printed(harness === 'claude' ? 'total_cost_usd' : 'turn.completed');
  const result = await run(playing(harness, `${cat(`${harness}-edit`)}; exec sleep 300`), scratch.dir, { stopAt });
  expect([result.text, result.problem]).toEqual(['Created hello.txt.', undefined]);
  expect(result.events.findLast((event) => event.type === 'spend')).toMatchObject({ closing: true });
});

test.each(['claude', 'codex'])('%s exiting 0 without a result is no success', async (harness) => {
  const lines = [
    'Hello',
    '{broken',
    '{"type":"result2"}',
    '{"type":"assistant","message":7}',
    '{"type":"item.completed"}',
  ];
  const result = await run(playing(harness, `printf '%s\\n' '${lines.join("' '")}'`), scratch.dir);
  expect(result.problem).toMatchObject({ code: 'agent_error', message: expect.stringContaining('gave no answer') });
  expect(result.raw).toEqual(lines);
});

test("Claude's own wait for a rate limit does not count against the timeout, and its reset time is used", async () => {
  const retry = { type: 'system', subtype: 'api_retry', error_status: 429, retry_delay_ms: 600_000 };
  const limit = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1_900_000_000 } };
  const play = `echo '${JSON.stringify(retry)}'; sleep 4; echo '${JSON.stringify(limit)}'; ${cat('claude-rate-limit')}`;
  const result = await run(playing('claude', play), scratch.dir, { timeoutS: 3 });
  expect([result.problem?.code, result.retryAt]).toEqual(['rate_limit', 1_900_000_000_000]);
});

test('a replay of a call that printed nothing yet does not claim that it was free', async () => {
  for (const harness of ['claude', 'codex']) {
    const outcome = await replayCall(playing(harness, ''), inOrder([]));
    expect([outcome.problem?.code, outcome.spend]).toEqual(['interrupted', undefined]);
  }
});

test('a 20 MB event, then a final event with no newline', async () => {
  const item = {
    id: 'big',
    type: 'command_execution',
    command: 'x',
    aggregated_output: 'é'.repeat(1e7) + 'x'.repeat(1e7),
  };
  const line = JSON.stringify({ type: 'item.completed', item });
  writeFileSync(scratch.path('big'), `${line}\n${readFileSync(`${streams}codex-edit.jsonl`, 'utf8').trimEnd()}`);
  const result = await run(playing('codex', 'cat big'), scratch.dir);
  expect([result.text, result.problem, result.spend]).toEqual([
    'Created hello.txt.',
    undefined,
    guessed(3300, 150, 300),
  ]);
  expect(result.raw[0] === line).toBe(true);
  const folded = result.entries.find((entry) => entry.kind === 'tool_result')!;
  expect([folded.text.length, folded.omitted]).toEqual([16_003, 2e7 - 16_000]);
});

test(
  'a gigabyte with no newline is dropped as it comes, and the events after it are read',
  { tags: 'full' },
  async () => {
    const before = process.memoryUsage.rss();
    const play = `head -c 1000000000 /dev/zero | tr '\\0' x; echo; ${cat('claude-edit')}`;
    const result = await run(playing('claude', play), scratch.dir);
    expect(result.text).toBe('Created hello.txt.');
    expect(result.warnings).toEqual([expect.stringContaining('1,000,000,000 characters')]);
    expect(process.memoryUsage.rss() - before).toBeLessThan(500e6);
  },
  400_000,
);

test('what Claude Code has streamed of a reply that never ends is counted, as a guess', async () => {
  const deltas = [
    { thinking: 'x'.repeat(100) },
    { type: 'text_delta', text: 'x'.repeat(800) },
    { partial_json: 'x'.repeat(340) },
  ];
  const lines = [
    { type: 'message_start', message: { id: 'm', usage: { input_tokens: 1000, output_tokens: 1 } } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', delta })),
  ].map((event) => `echo '${JSON.stringify({ type: 'stream_event', event })}'`);
  const { spend } = await run(playing('claude', `${lines.join('; ')}; kill -9 $$`), scratch.dir);
  expect(spend).toMatchObject({ input_tokens: 1000, output_tokens: 310, estimated: true });
});
