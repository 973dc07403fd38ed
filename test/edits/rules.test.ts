// The races of an edit, and the guards on a chat's, as the pure rules decide them.
import { expect, test } from 'vitest';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { reduce } from '../../src/shared/run/model/reducer.ts';
import { bypassesOf } from '../../src/shared/run/rules/chat-edits.ts';
import { decide } from '../../src/shared/run/rules/commands.ts';
import { changedKeys } from '../../src/shared/run/rules/edits.ts';
import { proposedIn } from '../../src/shared/run/rules/proposals.ts';
import { openScheduler } from '../../src/shared/run/rules/scheduler.ts';

const specs = (tasks: object[]) => validatePlan(JSON.stringify({ tasks })).plan!.tasks;
const fold = (run: any, ...facts: any[]) =>
  reduce(
    run,
    facts.map((fact) => ({ ...fact, at: 1 })),
  );
const runOf = (tasks: object[]) =>
  fold(
    undefined,
    {
      type: 'run.created',
      info: { id: 'r', source: { kind: 'plan' }, agents: [], args: {}, settings: { budget: {}, concurrency: 4 } },
    },
    { type: 'tasks.added', tasks: specs(tasks) },
  );
const started = (taskId: string) => ({ type: 'task.started', taskId, inputs: '' });
const finished = (taskId: string) => ({ type: 'task.finished', taskId, result: {} });
const agent = (id: string, depends_on: string[] = [], more = {}) => ({ id, prompt: id, depends_on, ...more });
const due = (run: any) =>
  openScheduler(run)
    .decide(run)
    .map(({ type, taskId }: any) => `${type} ${taskId}`);

/** The command that makes `run` have these tasks. */
function editTo(run: any, tasks: object[], more: object = {}): any {
  const wanted = specs(tasks);
  const differing = wanted.filter(
    (spec) => !run.tasks.has(spec.id) || changedKeys(run.tasks.get(spec.id).spec, spec).length > 0,
  );
  const removed = [...run.tasks.keys()].filter((id) => !wanted.some((spec) => spec.id === id));
  return {
    type: 'edit',
    edit: { id: String(Math.random()), version: run.edits.length, tasks: differing, removed, agents: [] },
    ...more,
  };
}
const edited = (run: any, command: any) => fold(run, ...decide(run, command).facts);

test('an edit that loses the race with its task’s start leaves it be, restarts it, or is refused, as it was asked', () => {
  const before = runOf([agent('a')]);
  const command = editTo(before, [agent('a', [], { prompt: 'new' })]);
  expect(edited(before, command).tasks.get('a')).toMatchObject({ stage: 'pending', spec: { prompt: 'new' } });

  const run = fold(before, started('a'));
  expect(edited(run, command).tasks.get('a')).toMatchObject({ stage: 'started', spec: { prompt: 'a' } });
  expect(() => decide(run, { ...command, restart: true, mayRedo: [] })).toThrow('a began meanwhile');
  // The old attempt may still finish before it is cut short. That is no result of the new definition.
  const restarted = fold(edited(run, { ...command, restart: true }), finished('a'));
  expect(due(restarted)).toEqual(['task.started a']);
  expect(restarted.tasks.get('a')!.spec).toMatchObject({ prompt: 'new' });
});

test('of two edits of one version the second is sent back, and one that arrives twice counts once', () => {
  const run = runOf([agent('a'), agent('b')]);
  const [first, second] = [editTo(run, [agent('a', ['b']), agent('b')]), editTo(run, [agent('a'), agent('b', ['a'])])];
  expect(() => decide(edited(run, first), second)).toThrow('edited meanwhile');
  expect(decide(edited(run, first), first).facts).toEqual([]);
});

test('a running task after a changed one finishes its call, and then waits for the new result', () => {
  const run = fold(
    runOf([agent('a'), agent('b', ['a']), agent('c', ['b'])]),
    started('a'),
    finished('a'),
    started('b'),
  );
  const next = fold(
    edited(run, editTo(run, [agent('a', [], { prompt: 'new' }), agent('b', ['a']), agent('c', ['b'])])),
    finished('b'),
  );
  expect(due(next)).toEqual(['task.started a']);
  expect(due(fold(next, started('a'), finished('a')))).toEqual(['task.started b']);
});

test('an edit is refused if a running task cannot keep its old definition beside it', () => {
  const run = fold(runOf([agent('a'), agent('b', ['a'])]), started('a'), finished('a'), started('b'));
  expect(() => decide(run, editTo(run, [agent('b')]))).toThrow('b cannot go on as before');
});

test('a skipped task holds its dependents until what came before it has ended, and a skip can be taken back', () => {
  const run = edited(fold(runOf([agent('a'), agent('b', ['a']), agent('c', ['b'])]), started('a')), {
    type: 'skip',
    taskId: 'b',
  });
  expect(due(run)).toEqual([]);
  const ready = fold(run, finished('a'));
  expect(due(ready)).toEqual(['task.omitted b']);
  const done = fold(ready, ...openScheduler(ready).decide(ready), started('c'), finished('c'));
  const back = edited(done, { type: 'skip', taskId: 'b', undo: true });
  expect([due(back), back.tasks.get('c')!.stage]).toEqual([['task.started b'], 'pending']);
});

const work = agent('work', [], { verify: 'make test' });
const gate = { id: 'gate', approval: 'Ship?', depends_on: ['work'] };
const ship = agent('ship', ['gate']);
test.for<[string, object[], RegExp]>([
  ['adds a task', [work, gate, ship, agent('docs', ['work'])], /^$/],
  ['rewords a task', [{ ...work, prompt: 'other' }, gate, ship], /^$/],
  ['removes the approval', [work, agent('ship', ['work'])], /removes an approval/],
  ['rewires round it', [work, gate, agent('ship', ['work'])], /lets ship run without gate/],
  ['renames what is behind it', [work, gate, agent('ship2', ['work'])], /lets ship2 run without gate/],
  ['gives it a false `when`', [work, { ...gate, when: '{{work.text}} == never' }, ship], /changes an approval/],
  ['drops a verify', [agent('work'), gate, ship], /changes an approval or a check: work/],
  ['makes a checked task optional', [{ ...work, required: false }, gate, ship], /a check: work/],
])('a chat’s edit that %s', ([, tasks, reasons]) => {
  const run = runOf([work, gate, ship]);
  expect(bypassesOf(run, editTo(run, tasks)).join(' ')).toMatch(reasons);
});

test.for<[string, string[]]>([
  ['Done.\r\n1. PROPOSE: One\r\n\r\n2. `PROPOSE: Two`\r\n', ['One', 'Two']],
  ['PROPOSE: Use `x`', ['Use `x`']],
  ['PROPOSE: in the middle\nAnd then I did it.', []],
  ['```\nPROPOSE: an example\n```', []],
  ['PROPOSE: none.', []],
])('the proposals of %j', ([answer, prompts]) => expect(proposedIn(answer)).toEqual(prompts));
