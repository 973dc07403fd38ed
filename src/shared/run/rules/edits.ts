// What an edit does to a run as it stands at that moment.
//
// A task that an edit changes, and all that come after it, lose their results and are scheduled again. That costs only
// what differs: a leaf's id is a hash of its prompt and its files, and a finished leaf comes from the record.

import { descendantsOf } from '../../graph/relations.ts';
import { computeWaves } from '../../graph/schedule.ts';
import { stringsIn } from '../../json.ts';
import { TEMPLATE_KEYS } from '../../plan/keys.ts';
import type { Task } from '../../plan/plan.ts';
import { referencesIn } from '../../plan/template.ts';
import { writtenTask } from '../../plan/written-task.ts';
import type { Problem } from '../../problem.ts';
import { FanfoldError, fromProblem, refused } from '../../problem.ts';
import { listNames } from '../../text.ts';
import type { EditCommand, EditEffects, PlanKeys, RunEdit } from '../model/edits.ts';
import type { RunFact } from '../model/events.ts';
import { runWarning } from '../model/events.ts';
import { itemsIn, membersOf, specsOf, tasksOf } from '../model/graph.ts';
import { attemptsOf } from '../model/select.ts';
import type { TaskSpec } from '../model/spec.ts';
import type { Run, TaskState } from '../model/state.ts';
import { isGroup, itemIdsOf } from '../model/task.ts';
import { unapprovedRefusal } from './approvals.ts';

/** The keys that go into the id of a task's own leaf, or decide which leaves it has. */
const DECIDE_THE_WORK = [
  'prompt',
  'run',
  'approval',
  'role',
  'agent',
  'schema',
  'continue',
  'depends_on',
  'isolation',
  'best_of',
];

export const NO_EFFECTS: EditEffects = {
  added: [],
  changed: [],
  again: [],
  rechecked: [],
  restarted: [],
  kept: [],
  removed: [],
  after: [],
};

export type Changes = Pick<RunEdit, 'tasks' | 'removed' | 'plan'>;

const isEqual = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export function changedKeys(before: Task, after: Task): string[] {
  const [was, is] = [writtenTask(before), writtenTask(after)];
  return Object.keys({ ...was, ...is }).filter((key) => !isEqual(was[key], is[key]));
}

/** Why the run's graph cannot be changed as things stand, if it cannot. */
export function editRefusal(run: Run): Problem | undefined {
  const { id, source, drafting } = run.info;
  if (source.kind === 'script')
    return refused(
      `Run ${id} is a script, which decides for itself what tasks it has.`,
      'Change the script, and resume the run.',
    );
  if (drafting) return refused(`Run ${id} is the planner's.`, 'Edit the plan that it wrote.');
  return unapprovedRefusal(run) ?? (run.stopping && refused('The run is stopping.', 'Try again once it has.'));
}

export function isAtWork(run: Run, task: TaskState): boolean {
  return membersOf(run, task).some(({ stage }) => stage === 'started');
}

/** Something has been launched for it, or a person has been asked. */
export function hasBegun(run: Run, task: TaskState): boolean {
  const isUnderWay = (each: TaskState): boolean =>
    ['started', 'waiting', 'done'].includes(each.stage) || attemptsOf(run, each).some(({ launchedAt }) => launchedAt);
  return membersOf(run, task).some(isUnderWay);
}

/** Which of a task's keys come to mean something else by the plan's own keys. */
export function keysReachedBy({ info }: Run, spec: TaskSpec, plan: PlanKeys | undefined): string[] {
  if (!plan) return [];
  const [was, is] = [info.settings, plan.settings];
  const written = writtenTask(spec);
  const usesChangedArg = (key: string): boolean =>
    !spec.literal &&
    referencesIn(stringsIn([written[key]].flat()), new Set()).some(({ path: [name] }) =>
      name === undefined ? !isEqual(info.args, plan.args) : !isEqual(info.args[name], plan.args[name]),
    );
  return [
    ...[...TEMPLATE_KEYS, 'for_each'].filter(usesChangedArg),
    // It is part of what a clone holds.
    ...(spec.kind !== 'approval' && spec.isolation === 'worktree' && !isEqual(was.setup, is.setup)
      ? ['isolation']
      : []),
    ...(spec.verify && !isEqual(was.protect, is.protect) ? ['protect'] : []),
  ];
}

export function effectsOf(
  run: Run,
  { tasks, removed, plan }: Changes,
  restart = false,
): { effects: EditEffects; outdated: string[] } {
  const effects: EditEffects = { ...structuredClone(NO_EFFECTS), removed };
  const [specs, gone] = [new Map(tasks.map((spec) => [spec.id, spec])), new Set(removed)];
  const reached = plan ? specsOf(run).filter(({ id, mends }) => !specs.has(id) && !gone.has(id) && !mends) : [];
  const quoting: string[] = [];
  for (const spec of [...tasks, ...reached]) {
    const task = run.tasks.get(spec.id);
    if (!task || task.isRemoved) {
      effects.added.push(spec.id);
      continue;
    }
    const keys = [...changedKeys(task.spec, spec), ...keysReachedBy(run, spec, plan)];
    if (keys.length > 0) effects[effectOn(run, task, keys, restart)].push(spec.id);
    else if (plan && plan.contextLimit !== run.info.contextLimit && spec.depends_on.length > 0) quoting.push(spec.id);
  }

  for (const id of effects.kept) specs.delete(id);
  const own = [...effects.added, ...effects.changed, ...effects.again, ...effects.rechecked, ...effects.restarted];
  const graph = [...specs.values(), ...specsOf(run)];
  const listed = new Set([...own, ...removed]);
  const later = tasksOf(run, new Set([...quoting, ...descendantsOf(graph, [...listed, ...quoting])])).filter(
    ({ id }) => !listed.has(id),
  );
  effects.after = later
    .filter((task) => !task.spec.mends && !effects.kept.includes(task.id) && hasBegun(run, task))
    .map(({ id }) => id);
  const ofOwn = tasksOf(run, own).flatMap((task) => [task.id, ...itemIdsOf(task)]);
  return { effects, outdated: [...ofOwn, ...idsToComeAgain(run, later)] };
}

function effectOn(run: Run, task: TaskState, keys: string[], restart: boolean): keyof EditEffects {
  if (!hasBegun(run, task)) return 'changed';
  // Items that a new list still has are the same work.
  if (isGroup(task) && keys.join() === 'for_each') return 'rechecked';
  if (isAtWork(run, task)) return restart ? 'restarted' : 'kept';
  return keys.some((key) => DECIDE_THE_WORK.includes(key) || key === 'for_each') ? 'again' : 'rechecked';
}

/** These tasks and their items, less those that a person has stopped. */
export function idsToComeAgain(run: Run, tasks: readonly TaskState[]): string[] {
  const wasStopped = (task: TaskState): boolean =>
    task.stage === 'cancelled' && !task.withRun && !isGroup(task) && !task.spec.mends;
  return tasks.flatMap((task) => [task, ...itemsIn(run, task)]).flatMap((task) => (wasStopped(task) ? [] : task.id));
}

/** The tasks whose work so far an edit throws away. */
export function redoneBy(run: Run, { again, restarted, removed }: EditEffects): string[] {
  return [...again, ...restarted, ...tasksOf(run, removed).flatMap((task) => (hasBegun(run, task) ? task.id : []))];
}

/** Nothing if it changes nothing. Throws the refusal, if there is one. */
export function editFacts(run: Run, { edit, restart, mayRedo }: EditCommand): RunFact[] {
  if (run.edits.some(({ id }) => id === edit.id)) return [];
  const refusal = editRefusal(run);
  if (refusal) throw fromProblem(refusal);
  if (edit.version !== run.edits.length)
    throw new FanfoldError('conflict', {
      message: 'The run has been edited meanwhile.',
      next: 'Make the change again.',
    });
  const { effects, outdated } = effectsOf(run, edit, restart);
  const overtaken = mayRedo ? redoneBy(run, effects).filter((id) => !mayRedo.includes(id)) : [];
  if (overtaken.length > 0)
    throw fromProblem(
      refused(
        `Nothing was changed: ${listNames(overtaken)} began meanwhile, and that work would be lost.`,
        'Look at the edit again.',
      ),
    );
  const tasks = edit.tasks.filter(({ id }) => !effects.kept.includes(id));
  refuseHalfEdit(run, { ...edit, tasks }, effects.kept);
  const dropped =
    run.held && runWarning('An edit from a chat waited for an answer, and was dropped when the run was changed.');
  return [
    ...(dropped ? [{ type: 'graph.released' } as const, dropped] : []),
    { type: 'graph.edited', edit: { ...edit, tasks }, effects, outdated },
  ];
}

/** The edit was validated whole, and may not hold together without the tasks that keep their old spec. */
function refuseHalfEdit(run: Run, { tasks, removed, plan }: Changes, kept: readonly string[]): void {
  if (kept.length === 0) return;
  const graph = [
    ...tasks.filter(({ id }) => !kept.includes(id)),
    ...specsOf(run).filter(({ id, mends }) => !removed.includes(id) && !mends),
  ];
  const isReached = tasksOf(run, kept).some(({ spec }) => keysReachedBy(run, spec, plan).length > 0);
  if (!isReached && computeWaves(graph).stuck.length === 0) return;
  const message = `Nothing was changed: ${listNames(kept)} cannot go on as before beside the rest of this edit.`;
  throw fromProblem(refused(message, 'Let what is running finish, or restart it with --restart.'));
}
