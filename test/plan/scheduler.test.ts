import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runReport } from '../../src/main/cli/output/run-text.ts';
import { whyFalse } from '../../src/shared/plan/fan-out.ts';
import { readableShell } from '../../src/shared/plan/shell.ts';
import { expandCommand } from '../../src/shared/plan/template.ts';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { reduce } from '../../src/shared/run/model/reducer.ts';
import { isStale } from '../../src/shared/run/model/stale.ts';
import { hasEnded, isGroup } from '../../src/shared/run/model/task.ts';
import { planOutcome } from '../../src/shared/run/rules/next-step.ts';
import { tasksToReopen } from '../../src/shared/run/rules/resume.ts';
import { retryRefusal, tasksToRetry } from '../../src/shared/run/rules/retry.ts';
import { revisedFact } from '../../src/shared/run/rules/revisions.ts';
import { openScheduler } from '../../src/shared/run/rules/scheduler.ts';

/** A run that needs no process: the test says how each started task ends. */
function simulate(tasks: object[]) {
  const { plan, problems } = validatePlan(JSON.stringify({ concurrency: 3, tasks }));
  expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
  const info = { id: 'r', name: 'Plan', source: { kind: 'plan' }, args: {}, settings: plan, agents: [] };
  let run = reduce(undefined, [
    { type: 'run.created', info },
    { type: 'tasks.added', tasks: plan!.tasks },
  ] as any);
  let scheduler = openScheduler(run);
  const record = (...facts: any[]) => {
    run = reduce(run, facts);
    scheduler.note(run, facts);
  };
  /** Compares the decision with that of a scheduler that has looked at every task. */
  const decide = () => {
    const facts = scheduler.decide(run);
    const sorted = (list: any[]) => list.map(({ type, taskId }) => `${type} ${taskId}`).sort();
    expect(sorted(facts)).toEqual(sorted(openScheduler(run).decide(run)));
    return facts;
  };
  return {
    record,
    run: () => run,
    started: () => [...run.tasks.values()].filter(({ stage }) => stage === 'started'),
    /** Commits decisions until there is none. */
    settle() {
      for (let facts = decide(); facts.length > 0; facts = decide()) record(...facts);
    },
    /** Commits a task's end together with the next decision, which the scheduler makes before it hears of that end. */
    endAndDecide(end: any) {
      run = reduce(run, [end]);
      const facts: any[] = decide();
      run = reduce(run, facts);
      scheduler.note(run, [end, ...facts]);
    },
    resume() {
      record({ type: 'run.resumed', budget: {}, agents: [], reopened: tasksToReopen(run) });
      scheduler = openScheduler(run);
    },
  };
}

test('whatever fails, is retried or is revised, the scheduler misses nothing and a resume ends the run', async () => {
  const shape = fc.record({
    parents: fc.uniqueArray(fc.nat(), { maxLength: 3 }),
    list: fc.constantFrom('none', 'none', 'own', 'parent'),
    when: fc.constantFrom('none', 'none', 'item', 'parent'),
    required: fc.boolean(),
  });
  const move = fc.tuple(
    fc.constantFrom('finish', 'finish', 'finish', 'fail', 'retry', 'revise'),
    fc.nat(),
    fc.nat(3),
    fc.boolean(),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(shape, { minLength: 1, maxLength: 7 }),
      fc.array(move, { maxLength: 40, size: 'max' }),
      async (shapes, moves) => {
        const sim = simulate(
          shapes.map(({ parents, list, when, required }, index) => {
            const depends_on = index === 0 ? [] : [...new Set(parents.map((each) => `t${each % index}`))];
            const parent = depends_on[0] && `{{${depends_on[0]}.value}}`;
            const for_each = { none: undefined, own: [0, 1, 1], parent }[list];
            return {
              id: `t${index}`,
              prompt: 'x',
              depends_on,
              required,
              for_each,
              when: { none: undefined, item: for_each && '{{item}}', parent }[when],
            };
          }),
        );
        const finish = (taskId: string, length: number, end = sim.record) =>
          end({ type: 'task.finished', taskId, result: { value: [0, 1, 2].slice(0, length) } });
        for (const [kind, pick, length, isShared] of moves) {
          sim.settle();
          const tasks = [...sim.run().tasks.values()];
          const choices = {
            finish: sim.started(),
            fail: sim.started(),
            retry: tasks.filter((task) => !retryRefusal(sim.run(), task)),
            revise: tasks.filter((task) => task.stage === 'done' && !isStale(sim.run(), task) && !isGroup(task)),
          }[kind];
          const taskId = choices[pick % choices.length]?.id;
          if (taskId === undefined) continue;
          const end = isShared ? sim.endAndDecide : sim.record;
          if (kind === 'finish') finish(taskId, length, end);
          if (kind === 'fail') end({ type: 'task.ended', taskId, status: 'failed', problem: { code: 'command' } });
          if (kind === 'retry') sim.record({ type: 'tasks.reopened', taskIds: tasksToRetry(sim.run(), [taskId]) });
          if (kind === 'revise') sim.record(revisedFact(sim.run(), taskId, { id: 'm', text: 'Again' }));
        }
        sim.record({ type: 'run.ended', outcome: 'interrupted' });
        sim.resume();
        for (sim.settle(); sim.started().length > 0; sim.settle()) finish(sim.started()[0].id, 2);

        const tasks = [...sim.run().tasks.values()];
        expect(tasks.filter((task) => !hasEnded(task) || (isStale(sim.run(), task) && task.stage === 'done'))).toEqual(
          [],
        );
        // A list that an optional task failed to give is the one failure that can be left.
        const lacksList = tasks.some(({ problem }) => problem?.message?.includes('needs a list'));
        if (!lacksList) expect(planOutcome(sim.run())).toBe('completed');
      },
    ),
    { seed: 9, numRuns: 300 },
  );
});

test.each([
  ['{{item}}', [true, 1, 'yes', [0], { a: 0 }], [false, 0, null, '', ' No\n', 'false', '0', [], {}]],
  ['{{item.x}}', [{ x: 1 }], [{}, 'text']],
  ['{{item}} == high', ['high', 'high\n'], ['High', ['high']]],
  ['{{item}} != "a b"', ['a', null], ['a b']],
  ['{{item}} == 1.0', [1, '1.0'], ['1', true]],
  ['{{item.a}} == {{item.b}}', [{ a: true, b: 'true' }], [{ a: 0, b: '' }]],
])('when: %s', (when, holding, failing) => {
  const holds = (item: any) => whyFalse(when, { args: {}, tasks: new Map(), item }) === undefined;
  expect([...holding, ...failing].filter(holds)).toEqual(holding);
});

test('a filled command is shown with its plain values in place, and otherwise as it runs', () => {
  const fill = (item: string) =>
    expandCommand('cd a/{{item}} && echo "in {{item}}" "$HOME"', { args: {}, tasks: new Map(), item }) as string;
  expect(readableShell(fill('b-1'))).toBe('cd a/b-1 && echo "in b-1" "$HOME"');
  expect(readableShell(fill('$(b) c'))).toBe(fill('$(b) c'));
});

test('status offers to answer a question only while an answer would be taken', () => {
  const { record, run, settle } = simulate([
    { id: 'a', prompt: 'x' },
    { id: 'b', prompt: 'y', depends_on: ['a'] },
  ]);
  const status = () => runReport(run(), (_tone, text) => text).join('\n');
  settle();
  record({ type: 'task.finished', taskId: 'a', result: {} });
  settle();
  record(
    { type: 'task.waiting', taskId: 'b', waitingFor: { kind: 'answer', question: 'Which?' } },
    { type: 'run.ended', outcome: 'waiting' },
  );
  expect(status()).toContain('fanfold revise');

  record(revisedFact(run(), 'a', { id: 'm', text: 'Again.' }), { type: 'task.finished', taskId: 'a', result: {} });
  expect(status()).not.toContain('fanfold revise');
  expect(status()).toContain('fanfold resume');
});
