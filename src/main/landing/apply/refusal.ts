import type { Refusal } from '../../../shared/changes.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { itemsIn } from '../../../shared/run/model/groups.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { awaitsChoice } from '../../../shared/run/rules/contest.ts';
import { listNames } from '../../../shared/text.ts';
import type { Selection } from '../results/results.ts';

const MOST_LISTED = 50;

export function refusal(heading: string, refusals: Refusal[], next: string): FanfoldError {
  const lines = refusals.slice(0, MOST_LISTED).map(({ path, reason }) => `  ${path} ${reason}`);
  if (refusals.length > MOST_LISTED) lines.push(`  and ${refusals.length - MOST_LISTED} more`);
  const files = refusals.map(({ path }) => path);
  return new FanfoldError('conflict', { message: [heading, ...lines].join('\n'), next, files });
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
    tasks.flatMap((group) => itemsIn(run, group)).find(awaitsChoice);
  if (!task) return;
  throw new FanfoldError('refused', {
    message: `Nothing was applied: none of the candidates of ${task.id} has been chosen.`,
    next: `\`fanfold status ${run.info.id}\` lists them, and \`fanfold choose\` takes one that has passed.`,
  });
}

export function refuseStale(run: Run, { tasks }: Selection): void {
  const stale = tasks.flatMap(({ task }) => (task.stale ? task.id : []));
  if (stale.length === 0) return;
  throw new FanfoldError('refused', {
    message: `Nothing was applied: ${listNames(stale)} ${stale.length === 1 ? 'is' : 'are'} stale, because a task before was revised or has another winner.`,
    next: `Bring ${stale.length === 1 ? 'it' : 'them'} up to date with \`fanfold resume ${run.info.id}\`, or apply other tasks by name.`,
  });
}
