// A task is stale when it began on a result that a person has changed since, with a message or by choosing another
// candidate. Nothing stores that. Each task records a hash of the messages and choices of all its ancestors as it
// begins, and it is stale for as long as that hash comes out differently.

import { inDependencyOrder } from './graph.ts';
import type { Run, TaskState } from './state.ts';
import { dependencyIdsOf, inputIdsOf, problemOf } from './task.ts';

/** By a run's tasks, which are a new map after every change. */
const hashes = new WeakMap<Run['tasks'], Map<string, string>>();

/** The empty text for no text, so that a run which nobody has steered has nothing to hash. */
function hashText(text: string): string {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at += 1) {
    high = Math.imul(high ^ text.charCodeAt(at), 0x01000193);
    low = Math.imul(low ^ text.charCodeAt(at), 0x5bd1e995) ^ (low >>> 15);
  }
  return text && `${(high >>> 0).toString(36)}-${(low >>> 0).toString(36)}`;
}

function steeringOf({ id, messages, choice }: TaskState): string {
  return messages.length > 0 || choice ? `${id} ${messages.at(-1)?.id} ${choice?.candidate} ` : '';
}

/** For each task, a hash of its own messages and choice and those of its ancestors. */
function steeringHashes(run: Run): Map<string, string> {
  const known = hashes.get(run.tasks);
  if (known) return known;
  const byId = new Map<string, string>();
  for (const task of [...run.tasks.values()].some(steeringOf) ? inDependencyOrder(run) : []) {
    const before = dependencyIdsOf(task).map((id) => byId.get(id) ?? '');
    byId.set(task.id, hashText(steeringOf(task) + before.join('')));
  }
  hashes.set(run.tasks, byId);
  return byId;
}

export function inputsHash(run: Run, task: TaskState): string {
  const ofInputs = inputIdsOf(task).map((id) => steeringHashes(run).get(id) ?? '');
  return hashText(ofInputs.join(''));
}

/** A task that failed or was skipped has no result to be out of date. A group has those of its other items. */
export function isStale(run: Run, task: TaskState): boolean {
  if (task.inputs === undefined || (problemOf(task) && !task.list)) return false;
  return task.inputs !== inputsHash(run, task);
}

export function needsResume(run: Run): boolean {
  const isAtRest = run.status === 'waiting' || run.status === 'completed';
  return isAtRest && [...run.tasks.values()].some((task) => isStale(run, task));
}
