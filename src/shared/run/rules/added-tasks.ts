// The tasks that Fanfold writes itself: to resolve conflicts, to mend a merged result, and to fit one to new edits.

import { isReadOnly } from '../../agents/describe.ts';
import { ancestorsOf } from '../../graph/relations.ts';
import { formatCommand } from '../../plan/command-line.ts';
import type { AgentTask, Command } from '../../plan/plan.ts';
import { DEFAULT_AGENT } from '../../plan/plan.ts';
import { expandCommand } from '../../plan/template.ts';
import { abbreviate } from '../../text.ts';
import { findTask, graphOf, itemLabel } from '../model/graph.ts';
import { textOf } from '../model/select.ts';
import type { TaskSpec } from '../model/spec.ts';
import type { Run, TaskState } from '../model/state.ts';
import { agentNameOf, askedOfAgent } from '../model/task.ts';
import { scopeOf } from './inputs.ts';

const SHOWN_OF_A_TEXT = 4000;
const SHOWN_IN_ALL = 40_000;

function addedTask(id: string, agent: string, prompt: string[], depends_on: string[]): TaskSpec & AgentTask {
  const spec = { id, agent, prompt: prompt.join('\n\n'), depends_on };
  return { kind: 'agent', literal: true, isolation: 'worktree', required: true, ...spec };
}

/** `name`, or `name-2` and so on, unless the task that has it is `isSame`. */
function freeId(run: Run, name: string, isSame: (task: TaskState) => boolean): string {
  for (let number = 1; ; number += 1) {
    const task = run.tasks.get(number > 1 ? `${name}-${number}` : name);
    if (!task || isSame(task)) return number > 1 ? `${name}-${number}` : name;
  }
}

/** The agent of the last of these tasks that may write. */
export function authorOf({ info }: Run, tasks: readonly TaskState[]): string {
  const writers = info.agents.filter((agent) => !isReadOnly(agent)).map(({ name }) => name);
  return tasks.map(agentNameOf).findLast((name = '') => writers.includes(name)) ?? DEFAULT_AGENT;
}

function describeTasks(run: Run, tasks: readonly TaskState[]): string {
  const room = Math.min(SHOWN_OF_A_TEXT, Math.floor(SHOWN_IN_ALL / tasks.length / 2));
  const describe = (task: TaskState): string => {
    const asked = askedOfAgent(task).flatMap((text) => (text ? `Asked: ${text}` : []));
    const parts = [...asked, `Result: ${textOf(run, task)}`].map((text) => abbreviate(text, room));
    return [`[${[task.id, itemLabel(task)].filter(Boolean).join(': ')}]`, ...parts].join('\n');
  };
  return tasks.map(describe).join('\n\n');
}

/**
 * The `verify` commands of these tasks as one, with their templates filled in. A task that another of them builds on is
 * passed over, since its check may be one that the later task is there to break, such as that a new test fails.
 */
export function combinedVerify(run: Run, tasks: readonly TaskState[]): Command | undefined {
  const checked = tasks.filter(({ spec }) => spec.verify);
  const earlier = ancestorsOf(
    graphOf(run),
    checked.map(({ id }) => id),
  );
  const commands = checked.flatMap((task) => {
    const { verify, literal } = task.spec;
    if (!verify || earlier.has(task.id)) return [];
    return formatCommand(literal ? verify : expandCommand(verify, scopeOf(run, task, verify)));
  });
  const [only, ...others] = new Set(commands);
  return others.length === 0 ? only : [only, ...others].map((command) => `(${command}\n)`).join(' && ');
}

function protectedBy(tasks: readonly TaskState[]): string[] {
  return [...new Set(tasks.flatMap(({ spec }) => spec.protect ?? []))];
}

/** What work that takes the place of these tasks' has to pass. */
export function checksOf(
  run: Run,
  tasks: readonly TaskState[],
): Pick<AgentTask, 'verify' | 'retries' | 'review' | 'protect'> {
  const specs = tasks.flatMap(({ spec }) => (spec.kind === 'agent' ? spec : []));
  return {
    verify: combinedVerify(run, tasks),
    retries: Math.max(0, ...specs.map(({ retries = 0 }) => retries)),
    review: specs.findLast(({ review }) => review)?.review,
    protect: protectedBy(tasks),
  };
}

export function resolvingTask(run: Run, taskIds: string[]): TaskSpec {
  const tasks = taskIds.map((id) => findTask(run, id));
  const id = freeId(
    run,
    'resolve',
    ({ spec, isRemoved }) => spec.added === 'fanfold' && !isRemoved && spec.depends_on.join() === taskIds.join(),
  );
  const prompt = [
    'These tasks were done side by side, and their changes have been merged into your files.',
    describeTasks(run, tasks),
  ];
  // If it fails, the run has lost nothing.
  return {
    ...addedTask(id, authorOf(run, tasks), prompt, taskIds),
    ...checksOf(run, tasks),
    required: false,
    added: 'fanfold',
  };
}

/** `feedback` says how the merge of `tasks` failed the plan's `verify`. */
export function mendingTask(run: Run, tasks: readonly TaskState[], feedback: string): TaskSpec {
  const { verify, retries = 1, mender = DEFAULT_AGENT } = run.info.settings;
  const prompt = [
    tasks.length === 1
      ? 'The task below has been done, and its changes are in your files. Mend them, and keep what they are for.'
      : 'The tasks below were done separately, and their changes have been merged into your files. Make them work together, and keep what each one is for.',
    feedback,
    describeTasks(run, tasks),
  ];
  const id = freeId(run, 'mend', ({ spec }) => !!spec.mends);
  const task = addedTask(
    id,
    mender,
    prompt,
    tasks.map((each) => each.id),
  );
  return { ...task, verify, protect: protectedBy(tasks), retries: retries - 1, required: false, mends: true };
}

/** The one task of a new run, which fits the work of `tasks` to what the person has edited since. */
export function redoTask(run: Run, tasks: readonly TaskState[], hasLeftOut: boolean): TaskSpec {
  const prompt = [
    'A change was made on an earlier state of this repository, and the person has edited the same files since.',
    'The change has been merged into your files. Make it work with their edits, and keep every one of those.',
    ...(hasLeftOut ? ['The person has left parts of the change out. Do not bring those back.'] : []),
    `This is what the change is for:\n\n${describeTasks(run, tasks)}`,
  ];
  return { ...addedTask('redo', authorOf(run, tasks), prompt, []), ...checksOf(run, tasks) };
}
