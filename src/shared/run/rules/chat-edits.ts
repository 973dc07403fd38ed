// An agent in a chat must not be able to get rid of what a person put there to check its work.
import { descendantsOf } from '../../graph/relations.ts';
import { listNames } from '../../text.ts';
import type { EditCommand, SkipCommand } from '../model/edits.ts';
import { findTask } from '../model/graph.ts';
import type { TaskSpec } from '../model/spec.ts';
import type { Run } from '../model/state.ts';
import { editableSpecs } from './check-edit.ts';
import { changedKeys, keysReachedBy } from './edits.ts';

/** The keys of an agent's task that say how it is checked, or whether a failed check counts. */
const CHECK_KEYS = [
  'verify',
  'review',
  'protect',
  'judge',
  'best_of',
  'schema',
  'required',
  'when',
  'for_each',
  'isolation',
  'run',
  'approval',
];

/** A command may be a test. */
const isGate = ({ kind }: TaskSpec): boolean => kind !== 'agent';
const isChecked = (spec: TaskSpec): boolean =>
  isGate(spec) || !!spec.verify || !!spec.protect?.length || (spec.kind === 'agent' && !!(spec.review ?? spec.best_of));

/** The approvals and checks that this removes or gets round, in words for a person. Empty if there are none. */
export function bypassesOf(run: Run, command: EditCommand | SkipCommand): string[] {
  if (command.type === 'skip') {
    const { id, spec } = findTask(run, command.taskId);
    return isChecked(spec) && !command.undo
      ? [`It skips ${id}, which ${isGate(spec) ? 'is a command' : 'has checks'}.`]
      : [];
  }
  const { tasks, removed, plan } = command.edit;
  const before = editableSpecs(run);
  const specs = new Map([...before.filter(({ id }) => !removed.includes(id)), ...tasks].map((spec) => [spec.id, spec]));
  const keysOf = (was: TaskSpec): string[] => [
    ...changedKeys(was, specs.get(was.id) ?? was),
    ...keysReachedBy(run, was, plan),
  ];
  const isWeakened = (was: TaskSpec): boolean =>
    isChecked(was) && keysOf(was).some((key) => isGate(was) || CHECK_KEYS.includes(key));
  const ids = (some: TaskSpec[]): string[] => some.map(({ id }) => id);
  const say = (names: string[], words: (list: string) => string): string[] =>
    names.length > 0 ? [words(listNames(names, 5))] : [];
  const changed = new Set(ids(before.filter((was) => keysOf(was).length > 0)));
  const added = ids(tasks).filter((id) => !before.some((was) => was.id === id));

  const isRewired =
    removed.length > 0 || before.some((was) => changed.has(was.id) && keysOf(was).includes('depends_on'));
  const ofGates = before
    .filter((gate) => isGate(gate) && specs.has(gate.id) && (isRewired || gate.kind === 'approval'))
    .flatMap(({ id, kind }) => {
      const [was, is] = [descendantsOf(before, [id]), descendantsOf([...specs.values()], [id])];
      const freed = [...was].filter((each) => specs.has(each) && !is.has(each));
      // The same work under another name.
      const renamed = removed.some((each) => was.has(each)) ? added.filter((each) => !is.has(each)) : [];
      const isAnswered = kind === 'approval' && run.tasks.get(id)?.stage === 'done';
      return [
        ...say([...freed, ...renamed], (list) => `It lets ${list} run without ${id}.`),
        ...say(
          isAnswered ? [...is].filter((each) => changed.has(each)) : [],
          (list) => `It changes ${list} after ${id} was approved.`,
        ),
      ];
    });
  const { verify, protect } = run.info.settings;
  const hasOtherWhole =
    plan &&
    JSON.stringify([verify ?? plan.settings.verify, protect ?? plan.settings.protect]) !==
      JSON.stringify([plan.settings.verify, plan.settings.protect]);
  return [
    ...say(
      ids(before.filter((was) => isChecked(was) && removed.includes(was.id))),
      (list) => `It removes an approval or a check: ${list}.`,
    ),
    ...say(ids(before.filter(isWeakened)), (list) => `It changes an approval or a check: ${list}.`),
    ...ofGates,
    ...(hasOtherWhole ? ['It changes how the whole result is tested.'] : []),
  ];
}
