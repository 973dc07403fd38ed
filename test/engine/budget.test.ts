import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rounds } from '../support/depth.ts';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

const tokensOf = (spend: any) => spend.input_tokens + spend.output_tokens;
const spends = (id: string, tokens: number, more: object = {}, first = 'true') =>
  sh(id, `thread; ${first}; answer ok ${tokens}`, { agent: 'fake', ...more });

test('with max_tokens: 500 no agent starts, and the first warning says budget', async () => {
  await using lab = await openLab();
  const tasks = [
    sh('a', 'true', { reserve_tokens: 30_000 }),
    { id: 'builtin', prompt: 'Hi' },
    { id: 'free', run: 'true' },
  ];
  const { code, json } = await lab.run({ budget: { max_tokens: 500 }, tasks });

  expect([code, json.status]).toEqual([1, 'failed']);
  expect(json.warnings[0]).toEqual({ task: 'a', error: expect.stringMatching(/^budget: .*30,000.*500.*--max-tokens/) });
  expect(json.tasks.map((task: any) => task.error?.code)).toEqual(['budget', 'budget', undefined]);
  expect(lab.launches()).toEqual([]);
  expect(tokensOf(json.spend)).toBe(0);
});

test('a call waits while a reservation may free room, and says so', async () => {
  await using lab = await openLab();
  const tasks = [spends('first', 100, {}, 'mark started; await go'), spends('second', 100, { depends_on: 'gate' })];
  const run = lab.startRun({
    budget: { max_tokens: 1500 },
    tasks: [...tasks, { id: 'gate', run: 'until [ -e "$LAB/marks/started" ]; do sleep 0.03; done' }],
  });
  await lab.awaitMark('started');
  await expect
    .poll(async () => taskOf(await lab.status(), 'second').waiting)
    .toMatchObject({ reason: 'budget', needs: 1000 });
  expect((await lab.status()).budget).toMatchObject({ max_tokens: 1500, reserved_tokens: 1000 });
  expect(lab.launches()).toEqual(['first']);
  lab.mark('go');
  expect((await run.ended).json).toMatchObject({ status: 'completed', spend: { input_tokens: 200 } });
});

test('raising the limit on resume runs only what the budget had refused', async () => {
  await using lab = await openLab();
  const tasks = [spends('a', 900), spends('b', 900, { depends_on: 'a' }), spends('c', 900, { depends_on: 'b' })];
  expect(statusesOf((await lab.run({ tasks }, '--max-tokens', '1.5k')).json)).toEqual({
    a: 'done',
    b: 'failed',
    c: 'skipped',
  });
  const events = lab.events().length;
  const refused = await lab.fanfold('resume', 'last');
  expect([refused.code === 0, lab.events().length]).toEqual([false, events]);
  expect(refused.stderr).toMatch(/at least 1,900 tokens.*--max-tokens/s);

  const { code, json } = await lab.resume('--max-tokens', '5k');
  expect([code, json.warnings, json.spend.input_tokens]).toEqual([0, [], 2700]);
  expect(lab.launches()).toEqual(['a', 'b', 'c']);
});

test('an agent reserves its median spend in the project', async () => {
  await using lab = await openLab();
  await lab.run([spends('a', 4000), spends('b', 5000), spends('c', 90_000)]);
  const earlier = lab.events().length;
  await lab.run([spends('x', 1, {}, 'mark x; await y'), spends('y', 1, {}, 'mark y; await x')]);
  const reserved = lab
    .events()
    .slice(earlier)
    .filter(({ type }) => type === 'attempt.reserved');
  expect(reserved.map(({ tokens }) => tokens)).toEqual([5000, 5000]);
});

test('a killed call whose model had replied, and that reported no usage, is charged its reservation, marked as estimated', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([
    sh('a', 'thread; answer half 0 | head -n 1; kill -9 $$', { agent: 'fake', reserve_tokens: 7000 }),
  ]);
  expect(json.spend).toMatchObject({ input_tokens: 7000, estimated: true });
});

test('max_usd gates on the cost so far, and an unpriced agent is warned about', async () => {
  await using lab = await openLab();
  const agents = { fake: { price: { input: 1000, cached_input: 100, output: 1000 } } };
  const tasks = [
    spends('a', 2000),
    spends('b', 2000, { depends_on: 'a' }),
    sh('unpriced', 'true', { required: false }),
  ];
  const { json } = await lab.run({ agents, tasks, budget: { max_usd: 2, max_tokens: 1e6 } });
  expect(json.spend.usd).toBe(2);
  expect(json.warnings[0]).toEqual({ task: 'b', error: expect.stringMatching(/^budget.*--max-usd/) });
  expect(json.warnings.at(-1).error).toMatch(/"sh".*price/);
  expect((await lab.resume('--max-usd', '10')).json).toMatchObject({ status: 'completed', spend: { usd: 4 } });
});

test('an unpriced agent is warned of once beside a limit in tokens, and refused without, in a plan and a script', async () => {
  await using lab = await openLab();
  const flow = lab.write('flow.mjs', `export default (wf) => wf.code('Hi', { agent: 'sh' })`);
  for (const file of [lab.plan([sh('a', 'true'), sh('b', 'true')]), flow]) {
    const launched = lab.launches();
    const refused = await lab.fanfold('run', file, '--max-usd', '1');
    expect([refused.code === 0, lab.launches()]).toEqual([false, launched]);
    expect(refused.stdout + refused.stderr).toMatch(/"sh" is not priced.*`price`/s);
    const { json } = await lab.fanfold('run', file, '--max-usd', '1', '--max-tokens', '1M', '--json');
    expect(json.warnings).toEqual([{ task: null, error: expect.stringMatching(/"sh" is not priced/) }]);
  }
});

test('max_parallel limits one agent and lets the others use the slots', async () => {
  await using lab = await openLab();
  const alone = (id: string) => sh(id, 'mkdir "$LAB/busy" || exit 1; await other; rmdir "$LAB/busy"');
  const tasks = [alone('a'), alone('b'), alone('c'), spends('other', 1, {}, 'mark other')];
  const { json } = await lab.run({ concurrency: 2, agents: { sh: { max_parallel: 1 } }, tasks });
  expect(json.status).toBe('completed');
});

test.each(['claude', 'codex'])(
  'crossing the limit stops the real %s, and a raised one continues its session',
  async (agent) => {
    await using lab = await openLab({ real: true });
    const steps = [
      { run: 'echo once >> work.txt' },
      // Codex notes a call's usage only when its tool yields, just as it asks again. A real model takes a while to reply.
      { run: 'sleep 300', usage: { output: 50_000 }, input: agent === 'codex' ? { yield_time_ms: 250 } : {} },
      { say: 'Finished.', delay: agent === 'codex' ? 8000 : 0 },
    ];
    const { json } = await lab.run({
      budget: { max_tokens: 40_000 },
      tasks: [{ id: 'a', agent, prompt: script(steps) }],
    });

    expect(taskOf(json, 'a')).toMatchObject({ status: 'failed', error: { code: 'budget' } });
    expect(json.spend).toMatchObject({ input_tokens: 2000, output_tokens: 50_050 });
    expect(json.budget.over_tokens).toBe(12_050);
    expect(json.warnings[1].error).toContain('12,050 tokens over');
    expect(lab.strays()).toEqual([]);

    const { json: resumed } = await lab.resume('--max-tokens', '1M');
    const { receipt } = taskOf(resumed, 'a');
    expect(receipt).toMatchObject({ text: 'Finished.', session_id: taskOf(json, 'a').receipt.session_id });
    expect(lab.patchOf(resumed, 'a').match(/^\+once$/gm)).toHaveLength(1);
    expect(resumed.spend).toMatchObject({ input_tokens: 3000, output_tokens: 50_100 });
  },
);

test('a call that crosses the limit with its final answer keeps that answer', async () => {
  await using lab = await openLab({ real: true });
  const prompt = script([{ say: 'Finished.', usage: { output: 90_000 } }]);
  const { json } = await lab.run({ budget: { max_tokens: 40_000 }, tasks: [{ id: 'a', agent: 'claude', prompt }] });
  expect([json.status, json.budget.over_tokens]).toEqual(['completed', 51_000]);
});

const randomTask = fc.record({
  reserve: fc.integer({ min: 1, max: 3000 }),
  usage: fc.integer({ min: 1, max: 3000 }),
  fate: fc.constantFrom('answers', 'answers', 'answers', 'fails', 'dies'),
  required: fc.boolean(),
  parents: fc.uniqueArray(fc.nat(), { maxLength: 2 }),
});
const randomRun = fc.record({
  tasks: fc.array(randomTask, { minLength: 6, maxLength: 14 }),
  limit: fc.integer({ min: 2000, max: 20_000 }),
  concurrency: fc.integer({ min: 1, max: 6 }),
});

test('in random runs, no call starts over the limit, every task ends, and the spend is the sum of the leaves’', async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(randomRun, async ({ tasks, limit, concurrency }) => {
      await using lab = await openLab();
      const planned = tasks.map(({ reserve, usage, fate, required, parents }, index) => {
        const failed = `echo '{"type":"turn.failed","error":{"message":"no"}}'; exit 1`;
        const line = { answers: `answer ok ${usage}`, fails: failed, dies: 'kill -9 $$' }[fate];
        const depends_on = index < 3 ? [] : [...new Set(parents.map((parent) => `t${parent % index}`))];
        const more = { agent: 'fake', reserve_tokens: reserve, required, depends_on, isolation: 'none' };
        return sh(`t${index}`, `thread; sleep 0.0${usage % 10}; ${line}`, more);
      });
      const { json } = await lab.run({ budget: { max_tokens: limit }, concurrency, tasks: planned });

      // The books are kept here afresh, without the product's reducer.
      let settled = 0;
      const flying = new Map<string, { reserved: number; spent: number }>();
      for (const event of lab.events()) {
        if (event.type === 'leaf.waiting') seen.add(event.wait.reason);
        if (event.type === 'attempt.reserved') {
          const held = [...flying.values()].reduce((sum, { reserved, spent }) => sum + Math.max(reserved, spent), 0);
          expect(settled + held + event.tokens).toBeLessThanOrEqual(limit);
          flying.set(event.leafId, { reserved: event.tokens, spent: 0 });
          expect(flying.size).toBeLessThanOrEqual(concurrency);
        }
        if (event.type === 'attempt.launched') expect(flying.has(event.leafId)).toBe(true);
        if (event.type === 'attempt.spent') flying.get(event.leafId)!.spent = tokensOf(event.spend);
        if (event.type === 'attempt.ended') {
          settled += tokensOf(event.spend);
          flying.delete(event.leafId);
        }
      }
      expect(flying.size).toBe(0);
      expect(tokensOf(json.spend)).toBe(settled);
      expect(
        json.tasks.reduce((sum: number, { receipt }: any) => sum + (receipt ? tokensOf(receipt.spend) : 0), 0),
      ).toBe(settled);
      for (const [index, { id, status, error, receipt }] of json.tasks.entries()) {
        seen.add(error?.code ?? status);
        expect(['done', 'failed', 'skipped']).toContain(status);
        if (status === 'done') expect(tokensOf(receipt.spend)).toBe(tasks[index].usage);
        if (!receipt) expect(lab.launches()).not.toContain(id);
      }
    }),
    { seed: 20_261, numRuns: rounds(5, 15), endOnFailure: true },
  );
  expect([...seen]).toEqual(expect.arrayContaining(['budget', 'done', 'agent_error', 'dependency']));
}, 300_000);
