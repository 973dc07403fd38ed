// The acp harness on a scripted agent. opencode.test.ts has the real one.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, test } from 'vitest';
import type { AgentCall, CallEvent } from '../../src/main/harness/common/call.ts';
import { probeAgent } from '../../src/main/harness/health.ts';
import { replayCall } from '../../src/main/harness/replay-call.ts';
import type { Agent } from '../../src/shared/agents/agent.ts';
import { NO_SPEND } from '../../src/shared/spend.ts';
import { openLab } from '../support/lab.ts';
import { type Step, script } from '../support/real-agents.ts';
import { makeScratch } from '../support/scratch.ts';
import { agentCall, agentOf, inOrder, printed, run, supervisor } from './calls.ts';

const scratch = makeScratch('acp');
afterAll(() => scratch.remove());

const program = fileURLToPath(new URL('../support/acp-agent.mjs', import.meta.url));
const node = process.env.FANFOLD_TEST_NODE ?? process.execPath;
const scripted = (settings: object = {}, more: Partial<Agent> = {}): Partial<Agent> => ({
  harness: 'acp',
  cmd_template: [node, program, JSON.stringify(settings)],
  ...more,
});
const play = (steps: Step[], agent = scripted(), rest: Partial<AgentCall> = {}, options = {}) =>
  run(agentCall(agent, script(steps), rest), scratch.dir, options);
const sent = ({ raw }: { raw: string[] }) =>
  raw.flatMap((line) => (line.startsWith('{"sent"') ? JSON.parse(line).sent : []));

const update = (sessionUpdate: string, fields: object) => ({ update: { sessionUpdate, ...fields } });
const text = (words: string) => ({ type: 'text', text: words });
const cost = (amount: number, used = 0) =>
  update('usage_update', { used, size: 9999, cost: { amount, currency: 'USD' } });
const end = (usage?: object, stopReason = 'end_turn') => ({ end: { result: { stopReason, usage } } });
const refuse = (code: number, message: string) => ({ error: { code, message } });
const session = (usd = 0) => ({ session: { id: 's1', spent: { ...NO_SPEND, usd } } });
const USAGE = { inputTokens: 500, outputTokens: 100, totalTokens: 600 };

test('a turn reads like any other transcript, and its last message is the answer', async () => {
  const diff = (path: string) => ({
    type: 'diff',
    path: scratch.path(path),
    oldText: '1\n2\n3\n4\na\n',
    newText: '1\n2\n3\n4\nb\n',
  });
  const result = await play(
    [
      update('agent_thought_chunk', { content: text('Let me ') }),
      update('agent_thought_chunk', { content: text('see.') }),
      update('plan', {
        entries: [
          { content: 'Look', status: 'completed' },
          { content: 'Fix', status: 'pending' },
        ],
      }),
      { say: 'Starting.' },
      update('tool_call', {
        toolCallId: 'a',
        kind: 'execute',
        title: 'Run the tests',
        rawInput: { command: 'npm test' },
      }),
      update('tool_call_update', { toolCallId: 'a', content: [{ type: 'content', content: text('1 failed') }] }),
      update('tool_call_update', { toolCallId: 'a', status: 'completed', rawOutput: { exit_code: 1 } }),
      update('tool_call', { toolCallId: 'b', kind: 'edit', status: 'completed', content: [diff('x'), diff('y')] }),
      update('something_new', {}),
      { say: 'All ' },
      { say: 'done.' },
    ],
    scripted({}, { system_prompt: 'Be brief.' }),
    { schema: { type: 'object' } },
  );
  expect(result).toMatchObject({ text: 'All done.', warnings: [], spend: { estimated: true, usd_estimated: true } });
  expect(result.problem).toBeUndefined();
  expect(result.entries.slice(1)).toMatchObject([
    { kind: 'tool', title: 'Plan', detail: '[x] Look\n[ ] Fix' },
    { kind: 'tool_result' },
    { kind: 'thinking', text: 'Let me see.' },
    { kind: 'message', text: 'Starting.', partial: true },
    { kind: 'message', text: 'Starting.' },
    { kind: 'tool', action: 'run', title: 'npm test' },
    { kind: 'tool_result', ok: false, text: '1 failed', exitCode: 1 },
    { kind: 'tool', action: 'edit', title: 'x, y', detail: '@ x\n 2\n 3\n 4\n-a\n+b\n@ y\n 2\n 3\n 4\n-a\n+b' },
    { kind: 'tool_result', ok: true },
    { kind: 'message', text: 'All ', partial: true },
    { kind: 'message', text: 'done.', partial: true },
    { kind: 'message', text: 'All done.' },
  ]);
  expect(sent(result).at(-1).params.prompt[0].text).toMatch(/BLOCKED.*Be brief\..*Do the task.*\{"type":"object"\}$/s);
  // It can neither resume nor load, so the engine must treat it as an agent with no sessions.
  expect(result.sessionId).toBeUndefined();
  // Closing its stdin was enough.
  expect(result.records.at(-1)).toMatchObject({ type: 'exit', code: 0 });
});

test('a 300 KB prompt, text byte by byte, a 20 MB line and no last newline', async () => {
  const steps = [
    { say: 'x', times: 20_000_000 },
    update('tool_call', { toolCallId: 'a', status: 'completed' }),
    { say: 'né 東京 🙂', slowly: true },
    { ...end(USAGE), last: true },
  ];
  // The script comes last, so it is played only if the whole prompt arrives.
  const result = await run(agentCall(scripted(), script(steps, '東'.repeat(100_000))), scratch.dir);
  expect([result.problem, result.text]).toEqual([undefined, 'né 東京 🙂']);
  expect(result.spend).toEqual({ ...NO_SPEND, input_tokens: 500, output_tokens: 100, usd: 0.01, usd_estimated: true });
  expect(result.entries[1]?.omitted).toBe(19_900_000);
  expect(result.entries.at(-1)).toMatchObject({ kind: 'message', text: 'né 東京 🙂' });
});

describe('sessions', () => {
  test.each(['resume', 'load'])('%s: history is not output, and only this turn is charged', async (can) => {
    const result = await play([{ say: 'New.' }, cost(0.3), end(USAGE)], scripted({ can }), session(0.1));
    expect(sent(result).map(({ method }) => method)).toEqual(['initialize', `session/${can}`, 'session/prompt']);
    expect(result).toMatchObject({ text: 'New.', sessionId: 's1' });
    expect(result.spend).toEqual({ ...NO_SPEND, input_tokens: 500, output_tokens: 100, usd: 0.2 });
    expect(JSON.stringify(result.entries)).not.toContain('history');
  });

  test.each([{}, { can: 'load', replies: { 'session/load': refuse(-32002, 'Not found') } }])(
    'one that cannot be continued is lost, at no cost: %j',
    async (settings) => {
      expect(await play([], scripted(settings), session())).toMatchObject({ sessionLost: true, spend: NO_SPEND });
    },
  );
});

test.each([
  ['beside', { inputTokens: 100, outputTokens: 40, thoughtTokens: 10, cachedReadTokens: 900, totalTokens: 1050 }],
  ['within', { inputTokens: 1000, outputTokens: 50, thoughtTokens: 10, cachedReadTokens: 900, totalTokens: 1050 }],
])('cached and thought tokens count once when reported %s the main counts', async (_, usage) => {
  const { spend } = await play(
    [cost(0), end(usage)],
    scripted({}, { price: { input: 100, cached_input: 0, output: 0 } }),
  );
  expect(spend).toEqual({ input_tokens: 1000, cached_input_tokens: 900, output_tokens: 50, usd: 0.01 });
});

describe('permissions', () => {
  const ask = (kind: string, path: string) => ({
    ask: { toolCallId: kind + path, kind, title: 'rm x', locations: [{ path }] },
  });
  const steps = [ask('read', '/etc/hosts'), ask('edit', 'a.txt'), ask('execute', '.'), ask('delete', '../b.txt')];
  const answers = (result: { raw: string[] }) => sent(result).flatMap((each) => each.result?.outcome.optionId ?? []);

  test('are granted once, except for edits outside the workspace', async () => {
    const result = await play(steps);
    expect(answers(result)).toEqual(['allow_once', 'allow_once', 'allow_once', 'reject_once']);
    expect(result.warnings).toEqual(['Agent "a" was refused an edit (../b.txt) outside its workspace.']);
  });

  test('are judged by the places that were asked for, whatever update follows', async () => {
    const asked = { toolCallId: 'e', kind: 'edit', locations: [{ path: '../out/b.txt' }, { path: '../out' }] };
    const later = update('tool_call_update', { toolCallId: 'e', locations: [{ path: 'a.txt' }] });
    const result = await play([{ ask: asked, ...later }]);
    expect(answers(result)).toEqual(['reject_once']);
    expect(result.warnings).toEqual(['Agent "a" was refused an edit (../out/b.txt) outside its workspace.']);
  });

  test('a read-only agent is refused edits and commands, and an edit that it did not ask for is reported', async () => {
    const unasked = update('tool_call', { toolCallId: 'c', kind: 'edit', title: 'c.txt', status: 'completed' });
    const result = await play([...steps.slice(0, 3), unasked], scripted({}, { read_only: true }));
    expect(answers(result)).toEqual(['allow_once', 'reject_once', 'reject_once']);
    expect(result.problem).toBeUndefined();
    expect(result.warnings).toEqual([
      'Agent "a" was refused an edit (a.txt), because it is read-only.',
      'Agent "a" was refused a command (rm x), because it is read-only.',
      'Agent "a" is read-only, but edited c.txt without asking.',
    ]);
  });
});

describe('a stop', () => {
  test('cancels the turn, whose usage is counted and whose text is no answer', async () => {
    const steps = [{ say: 'Half' }, { wait: 'cancel' }, end(USAGE)];
    const result = await play(steps, scripted({ can: 'resume' }), {}, { stopAt: printed('"partial"') });
    expect(result).toMatchObject({ problem: { code: 'cancelled' }, text: 'Half', sessionId: 's1' });
    expect(result.spend).toMatchObject({ input_tokens: 500 });
  });

  test('kills an agent that ignores it', async () => {
    const result = await play([{ say: 'Half' }, { wait: 'ever' }], scripted(), {}, { stopAt: printed('"partial"') });
    expect(sent(result).at(-1).method).toBe('session/cancel');
    expect([result.problem?.code, result.spend]).toEqual(['cancelled', undefined]);
  });

  test('by the time limit ends a program that never speaks the protocol', async () => {
    const result = await play([], { harness: 'acp', cmd_template: ['sleep', '600'] }, {}, { timeoutS: 0.1 });
    expect(result).toMatchObject({ problem: { code: 'timeout' }, spend: NO_SPEND });
  });
});

test.each([
  [
    'auth',
    /Authentication required/,
    scripted({ replies: { 'session/new': refuse(-32000, 'Authentication required') } }),
    [],
  ],
  ['auth', /HTTP 401/, scripted(), [{ end: refuse(-32603, 'Internal error: Scripted HTTP 401') }]],
  ['rate_limit', /would exceed/, scripted(), [{ end: refuse(-32603, 'This request would exceed your rate limit') }]],
  ['rate_limit', /Slow down/, scripted(), [{ end: refuse(429, 'Slow down') }]],
  ['agent_error', /version 7/, scripted({ replies: { initialize: { result: { protocolVersion: 7 } } } }), []],
  ['agent_error', /refused the model "m"/, scripted({}, { model: 'm' }), []],
  ['agent_missing', /no-such-agent/, { harness: 'acp', cmd_template: ['no-such-agent'] }, []],
] as [string, RegExp, Partial<Agent>, Step[]][])('%s, at no cost: %s', async (code, message, agent, steps) => {
  const { problem, spend } = await play(steps, agent);
  expect(problem).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(spend).toEqual(NO_SPEND);
});

test.each([
  [/exited with status 3/, { exit: 3 }],
  [/output limit/, end(USAGE, 'max_tokens')],
])('half a turn is no answer: %s', async (message, step) => {
  const { problem, text } = await play([{ say: 'Half' }, step]);
  expect([text, problem?.code, problem?.message]).toEqual(['Half', 'agent_error', expect.stringMatching(message)]);
});

test('after a crash, the transcript gives the session, the spend so far and any answer', async () => {
  const agent = scripted({ can: 'load' });
  const live = await play([{ say: 'Done.' }, cost(0.5, 2000), end(USAGE)], agent, session(0.1));
  const replayUpTo = (words: string) => {
    const last = live.records.findLastIndex((record) => record.type === 'raw' && record.text.includes(words));
    return replayCall(agentCall(agent, '', session(0.1)), inOrder(live.records.slice(0, last + 1)));
  };
  expect(await replayUpTo('stopReason')).toEqual({ text: 'Done.', sessionId: 's1', spend: live.spend });
  expect(await replayUpTo('usage_update')).toMatchObject({
    problem: { code: 'interrupted' },
    sessionId: 's1',
    spend: { input_tokens: 2000, usd: 0.4, estimated: true },
  });
});

test('a program’s first launch is alone until it is up, and no longer', async () => {
  // Each notes its start and then plays the agent.
  const wrapper = scratch.path('wrapper');
  const log = scratch.path('starts');
  writeFileSync(wrapper, `#!/bin/sh\necho begun >>${log}; ${node} -e ''; echo up >>${log}\nexec ${node} "$@"`, {
    mode: 0o755,
  });
  const bothPrompted = new AbortController();
  let prompted = 0;
  const onEvent = (event: CallEvent) => printed('"partial"')(event) && ++prompted === 2 && bothPrompted.abort();
  const steps = [{ say: 'Here.' }, { wait: 'cancel' }];
  const launch = () => play(steps, scripted({}, { bin: wrapper }), {}, { onEvent, signal: bothPrompted.signal });
  await Promise.all([launch(), launch()]);
  expect(readFileSync(log, 'utf8')).toBe('begun\nup\nbegun\nup\n');
});

test('the health check opens a session and sends no prompt', async () => {
  const check = (replies: object) => probeAgent(agentOf(scripted({ replies })), supervisor);
  expect(await check({ 'session/prompt': refuse(1, 'Prompted') })).toEqual({ ok: true, path: node, version: '1.2.3' });
  expect(await check({ 'session/new': refuse(-32000, 'Who?') })).toMatchObject({
    ok: false,
    problem: { code: 'auth' },
  });
});

test('in a run, an agent with no sessions is repaired and continued as a generic one is', async () => {
  await using lab = await openLab();
  const { json: report } = await lab.run({
    agents: { a: scripted() },
    tasks: [
      { id: 'one', agent: 'a', schema: { type: 'object' }, prompt: script([{ say: 'Prose.' }]) },
      { id: 'two', agent: 'a', continue: 'one', prompt: script([{ say: 'Two.' }]) },
    ],
  });
  expect(report.tasks.map(({ receipt }: any) => [receipt.value, receipt.session_id])).toEqual([
    [{}, null],
    ['Two.', null],
  ]);
  expect(report.warnings[0].error).toMatch(/left no session to continue/);
});
