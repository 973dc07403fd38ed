import type { Refusal } from '../../../shared/changes.ts';
import { FanfoldError, refused } from '../../../shared/problem.ts';
import type { Remedy } from '../../../shared/remedy.ts';
import { remedy } from '../../../shared/remedy.ts';
import { itemsIn } from '../../../shared/run/model/graph.ts';
import { isStale } from '../../../shared/run/model/stale.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { waitsFor } from '../../../shared/run/model/task.ts';
import { listNames } from '../../../shared/text.ts';
import type { Selection } from '../results/results.ts';

const MOST_LISTED = 50;

export function refusal(heading: string, refusals: Refusal[], next: string | Remedy): FanfoldError {
  const listed = refusals.slice(0, MOST_LISTED);
  const lines = listed.map(({ path, reason }) => `  ${path} ${reason}`);
  if (refusals.length > MOST_LISTED) lines.push(`  and ${refusals.length - MOST_LISTED} more`);
  const files = refusals.map(({ path }) => path);
  return new FanfoldError('conflict', { ...refused([heading, ...lines].join('\n'), next), files, refusals: listed });
}

export function refuseTaskConflicts(conflicts: string[]): void {
  if (conflicts.length === 0) return;
  throw refusal(
    'Nothing was applied, because the tasks conflict with each other:',
    conflicts.map((path) => ({ path, reason: 'was changed by more than one' })),
    'Apply some of the tasks by name, or add a task that depends on the others and resolves this.',
  );
}

/** Only a winner's code may land. */
export function refuseUndecided(run: Run, named: readonly string[]): void {
  const tasks = named.flatMap((id) => run.tasks.get(id) ?? []);
  const task =
    tasks.find(({ candidates, choice }) => candidates && !choice) ??
    tasks.flatMap((group) => itemsIn(run, group)).find((task) => waitsFor(task, 'choice'));
  if (!task) return;
  throw new FanfoldError('refused', {
    message: `Nothing was applied: none of the candidates of ${task.id} has been chosen.`,
    ...remedy({ kind: 'choose_winner', runId: run.info.id }),
  });
}

export function refuseStale(run: Run, { tasks }: Selection): void {
  const stale = tasks.flatMap(({ task }) => (isStale(run, task) ? task.id : []));
  if (stale.length === 0) return;
  throw new FanfoldError('refused', {
    message: `Nothing was applied: ${listNames(stale)} ${stale.length === 1 ? 'is' : 'are'} stale, because a task before was revised or has another winner.`,
    ...remedy({ kind: 'resume_stale', runId: run.info.id }),
  });
}
