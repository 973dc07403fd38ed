// What a provider does wrong, with the pinned CLIs. Their own retries are low, to stand for a fault that outlasts them.

import { describe, expect, test } from 'vitest';
import { kindOf } from '../../src/main/harness/common/failure-kinds.ts';
import { extended, holdFor, isPastWaiting } from '../../src/shared/run/rules/holds.ts';
import { sampled } from '../support/depth.ts';
import { type Lab, openLab, scripted, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

const work = { run: 'echo x >> work.txt' };
const ok = { say: 'Done.' };
const timesServed = (lab: Lab) => lab.served().filter(({ step }) => step.run === work.run).length;
const attempts = (lab: Lab) => lab.events().filter(({ type }) => type === 'attempt.ended');

test.each([
  ['API Error: 529 Overloaded', 'outage'],
  ['Selected model is at capacity. Please try a different model.', 'outage'],
  ['503 Service Unavailable', 'outage'],
  ['Credit balance is too low', 'billing'],
  ['Quota exceeded. Check your plan and billing details.', 'billing'],
  ['You exceeded your current quota, please check your plan and billing details. Please retry in 34s.', 'rate_limit'],
  ['OAuth token has expired.', 'auth'],
  ['error: call of overloaded f(int) is ambiguous', 'agent_error'],
  ['expected status 200, got status 500', 'agent_error'],
  ['connect ECONNREFUSED 127.0.0.1:5432', 'agent_error'],
])('%j from any program is %s', (words, kind) => expect(kindOf(words)).toBe(kind));

test.each([
  ['API Error: terminated', 'outage'],
  ['API Error: Stream idle timeout - partial response received', 'outage'],
  ['unexpected status 403 Forbidden', 'auth'],
  ['400 This organization has been disabled.', 'auth'],
])('%j from the API is %s', (words, kind) => expect(kindOf(words, true)).toBe(kind));

test('the waits for an outage double, are long after three minutes, and end after half an hour', () => {
  const [waits, long]: number[][] = [[], []];
  for (let streak = extended(undefined, 'outage', 0); !isPastWaiting(streak, true); ) {
    const { until, isLong } = holdFor(streak, '', undefined, 0);
    waits.push(until / 1000);
    if (isLong) long.push((streak.waitedMs + until) / 1000);
    // A rate limit in between does not begin the count again.
    streak = extended(extended(streak, 'rate_limit', until), 'outage', 0);
  }
  expect(waits.slice(0, 8)).toEqual([2, 4, 8, 16, 32, 64, 120, 120]);
  expect([long[0], long.at(-1)]).toEqual([246, 1806]);
});

describe.each(['claude', 'codex'])('the real %s', (agent) => {
  // Claude Code tries a request twice, and a broken stream once more without streaming.
  const times = agent === 'claude' ? 2 : 1;
  const overloaded =
    agent === 'claude'
      ? { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }
      : { type: 'response.failed', response: { error: { code: 'server_is_overloaded', message: 'Overloaded' } } };

  test.each(
    sampled(
      [
        ['an overload', { status: 529, times }],
        ['a server error', { status: 500, times }],
        ['an error in its stream', { say: 'Hal', sse: overloaded, times }],
        ['a dropped stream', { say: 'Hal', cut: true, times: agent === 'claude' ? 3 : 1 }],
      ],
      0,
      3,
    ),
  )('waits out %s, and goes on in its session', async (_, fault) => {
    await using lab = await openLab({ real: true });
    // A broken reply stays in the session, where it takes the place of a step.
    const { json: report } = await lab.run([scripted('a', agent, [work, fault, ok, ok, ok])]);
    expect(taskOf(report, 'a')).toMatchObject({ status: 'done', receipt: { text: 'Done.' } });
    expect([timesServed(lab), attempts(lab).map(({ problem }) => problem?.code)]).toEqual([1, ['outage', undefined]]);
    expect(lab.patchOf(report, 'a')).toMatch(/@@\n\+x\n$/);
  });

  test('says why it waits, and is charged nothing for it', async () => {
    await using lab = await openLab({ real: true });
    const run = lab.startRun([scripted('a', agent, [{ status: 503 }])]);
    await expect
      .poll(async () => (await lab.status())?.tasks?.[0].waiting)
      .toMatchObject({
        reason: 'outage',
        message: expect.stringContaining('Scripted HTTP 503'),
      });
    await lab.fanfold('stop', 'last');
    await run.ended;
    expect(attempts(lab)[0].spend).toEqual({ input_tokens: 0, cached_input_tokens: 0, output_tokens: 0, usd: 0 });
  });

  const empty =
    agent === 'claude'
      ? { status: 400, times: 1, error: { message: 'Your credit balance is too low to access the Anthropic API.' } }
      : { status: 429, times: 1, error: { type: 'insufficient_quota', code: 'insufficient_quota' } };
  test.each([
    ['an expired log-in', { status: 401, times, error: { message: 'OAuth token has expired.' } }, /login/],
    ['an empty account', empty, /Add credit/],
  ])('after %s launches no more, and a resume continues its session', async (_, fault, advice) => {
    await using lab = await openLab({ real: true });
    const tasks = [scripted('a', agent, [work, fault, ok]), scripted('b', agent, [ok]), sh('other', 'true')];
    const { json: report } = await lab.run({ concurrency: 1, tasks });
    expect([statusesOf(report), attempts(lab).length]).toEqual([{ a: 'failed', b: 'failed', other: 'done' }, 2]);
    for (const id of ['a', 'b'])
      expect(taskOf(report, id).error).toMatchObject({ code: 'auth', next: expect.stringMatching(advice) });

    const { json: resumed } = await lab.resume();
    expect([resumed.status, timesServed(lab)]).toEqual(['completed', 1]);
    expect(lab.patchOf(resumed, 'a')).toMatch(/@@\n\+x\n$/);
  });

  const refused = { status: 400, error: { message: 'messages.1: text content blocks must be non-empty' } };
  test('replaces a session that is refused with one that gets the task, the work and the messages', async () => {
    await using lab = await openLab({ real: true });
    const { json: first } = await lab.run([scripted('a', agent, [work, { say: 'First answer.' }, refused])]);
    const { json: report } = await lab.fanfold('revise', 'last', 'a', 'Add a test.', '--json');
    expect([report.status, warningsOf(report)]).toEqual([
      'completed',
      expect.stringMatching(/a new one was given.*non-empty/),
    ]);
    expect(taskOf(report, 'a').receipt.session_id).not.toBe(taskOf(first, 'a').receipt.session_id);
    expect(JSON.stringify(lab.requests().at(-1)!.body)).toMatch(
      /Do the task.*last answer was:\\nFirst answer.*Add a test/,
    );
    expect(lab.patchOf(report, 'a')).toMatch(/@@\n\+x\n\+x\n$/);
  });

  test('keeps the work for the new session, also if the budget holds that up until a resume', async () => {
    await using lab = await openLab({ real: true });
    const steps = [{ ...work, usage: { input: 80_000 } }, refused];
    const { json: first } = await lab.run([scripted('a', agent, steps)], '--max-tokens', '100k');
    expect(taskOf(first, 'a').error.code).toBe('budget');
    const { json: report } = await lab.resume('--max-tokens', '120k');
    expect(lab.modelSaw('begun in another session')).toBe(true);
    expect(lab.events().findLast(({ type }) => type === 'attempt.launched').from).toBe(attempts(lab)[0].change.commit);
    expect(taskOf(report, 'a').receipt.patch.files).toEqual(['work.txt']);
  });

  test('replaces it only once, and --fresh leaves it without asking', async () => {
    await using lab = await openLab({ real: true });
    await lab.run([scripted('a', agent, [ok])]);
    expect((await lab.fanfold('revise', 'last', 'a', script([refused]))).code).toBe(1);
    await lab.resume('--fresh');
    const launches = lab.events().filter(({ type }) => type === 'attempt.reserved');
    expect(launches.map(({ sessionId }) => sessionId !== undefined)).toEqual([false, true, false, false]);
  });
});

test('after its CLI crashes a task goes on in its session, and after a second crash in a new one', async () => {
  await using lab = await openLab({ real: true });
  const crash = { run: 'kill -9 $PPID' };
  const { json: first } = await lab.run([scripted('a', 'claude', [work, crash, crash, crash, ok])]);
  expect(taskOf(first, 'a').error.code).toBe('agent_error');
  await lab.resume();
  expect([timesServed(lab), attempts(lab)[1].problem.code]).toEqual([1, 'agent_error']);
  await lab.resume();
  const launches = lab.events().filter(({ type }) => type === 'attempt.reserved');
  expect(launches.map(({ sessionId }) => sessionId !== undefined)).toEqual([false, true, false]);
  expect(lab.modelSaw('begun in another session')).toBe(true);
  // The scripted model does the work again in the new session, on top of the first.
  expect(lab.patchOf(await lab.status(), 'a')).toMatch(/@@\n\+x\n\+x\n$/);
});

test('--fresh leaves the session also for the retry of a failed verify', async () => {
  await using lab = await openLab();
  await lab.run([sh('a', 'thread; touch x; answer ok 5', { agent: 'fake', verify: 'false', retries: 1 })]);
  await lab.resume('--fresh');
  const launches = lab.events().filter(({ type, tokens }) => type === 'attempt.reserved' && tokens > 0);
  expect(launches.slice(0, 3).map(({ sessionId }) => sessionId !== undefined)).toEqual([false, true, false]);
});

describe('a fallback', () => {
  const spent =
    'echo half > half.txt; echo "I did the first half."; echo "Usage limit reached. Try again in 3 hours." >&2; exit 1';

  test('takes over on the work so far, gets the other tasks too, and keeps its session for a revision', async () => {
    await using lab = await openLab({ real: true });
    const cmd_template = ['sh', '-c', `echo $FANFOLD_TASK >> $LAB/launches; ${spent}`];
    const { json: report } = await lab.run({
      concurrency: 1,
      agents: { spent: { harness: 'generic', cmd_template, fallback: 'claude' } },
      tasks: [scripted('a', 'spent', [{ run: 'cat half.txt > whole.txt' }, ok]), scripted('b', 'spent', [ok])],
    });
    const { receipt, worked_by } = taskOf(report, 'a');
    expect([report.status, lab.launches(), lab.modelSaw('I did the first half.')]).toEqual(['completed', ['a'], true]);
    expect(receipt).toMatchObject({ agent: 'claude', patch: { files: ['half.txt', 'whole.txt'] } });
    expect(worked_by).toMatchObject([{ agent: 'spent' }, { agent: 'claude', spend: { input_tokens: 2000 } }]);
    expect((await lab.fanfold('status', 'last')).stdout).toMatch(/spent → claude.*"claude" took over from "spent"/s);

    const { json: revised } = await lab.fanfold('revise', 'last', 'a', 'More.', '--json');
    expect([taskOf(revised, 'a').receipt.session_id, lab.launches()]).toEqual([receipt.session_id, ['a']]);
  });

  test('from Codex to Claude Code starts a session of its own, and stays read-only', async () => {
    await using lab = await openLab({ real: true });
    const quota = {
      status: 429,
      times: 1,
      error: { type: 'usage_limit_reached', resets_at: Math.round(Date.now() / 1000) + 7200 },
    };
    const { json: report } = await lab.run({
      agents: { codex: { sandbox: 'read-only', fallback: 'claude' } },
      tasks: [scripted('a', 'codex', [{ run: 'true' }, quota, ok])],
    });
    expect(taskOf(report, 'a')).toMatchObject({ status: 'done', receipt: { agent: 'claude' } });
    expect(
      lab
        .requests()
        .at(-1)!
        .body.tools.map(({ name }: any) => name)
        .filter((name: string) => /^(Bash|Edit|Write|Read)$/.test(name)),
    ).toEqual(['Read']);
  });

  test('serves a script, a schema repair and a reused run, and is counted after a crash', async () => {
    await using lab = await openLab({ real: true });
    lab.configure({ agents: { spent: { harness: 'generic', cmd_template: ['sh', '-c', spent], fallback: 'codex' } } });
    const steps = [{ run: 'echo x >> work.txt' }, { say: 'Prose.' }, { say: { n: 1 } }];
    const call = { agent: 'spent', isolation: 'worktree', label: 'a', schema: { type: 'object', required: ['n'] } };
    const flow = lab.write(
      'flow.mjs',
      `export default (wf) => wf.code(${JSON.stringify(script(steps))}, ${JSON.stringify(call)})`,
    );
    await lab.start(['run', flow], { env: { FANFOLD_TEST_CRASH_AT: 'lingering:a' } }).ended;
    const { json: report } = await lab.resume();
    expect(report.result).toMatchObject({
      value: { n: 1 },
      agent: 'codex',
      patch: { files: ['half.txt', 'work.txt'] },
    });
    expect([lab.served().length, taskOf(report, 'a').worked_by[1].spend.input_tokens]).toEqual([3, 3000]);

    const { json: reused } = await lab.fanfold('run', flow, '--reuse', 'last', '--json');
    expect([reused.result.agent, reused.spend.usd, lab.served().length]).toEqual(['codex', 0, 3]);
  });

  test('is not called for a short wait', async () => {
    await using lab = await openLab();
    const once = '[ -e $LAB/marks/tried ] || { mark tried; echo "Rate limit reached. Try again in 1s." >&2; exit 1; }';
    const { json: report } = await lab.run({ agents: { sh: { fallback: 'fake' } }, tasks: [sh('a', once)] });
    expect([taskOf(report, 'a').receipt.agent, lab.launches()]).toEqual(['sh', ['a', 'a']]);
  });

  test.each([
    ['sh: { fallback: fak }', /no such agent/],
    ['sh: { fallback: sh }', /leads back to it: sh → sh/],
    ['sh: { fallback: fake }\n  fake: { fallback: sh }', /leads back to it: sh → fake → sh/],
  ])('%j is an error with its line', async (agents, message) => {
    await using lab = await openLab();
    const file = lab.write('plan.yaml', `agents:\n  ${agents}\ntasks: [{ id: a, agent: sh, prompt: Go. }]\n`);
    const { problems } = (await lab.fanfold('validate', file, '--json')).json;
    expect(problems[0]).toMatchObject({ severity: 'error', line: 2, message: expect.stringMatching(message) });
  });
});
