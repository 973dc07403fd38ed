import type { Refusal } from '../../../shared/changes.ts';
import type { Cautions, Tested } from '../../../shared/landing.ts';
import { describeTrouble } from '../../../shared/landing.ts';
import { FanfoldError, refused } from '../../../shared/problem.ts';
import type { Remedy } from '../../../shared/remedy.ts';
import { remedy } from '../../../shared/remedy.ts';
import type { LandedResult } from '../../../shared/run/model/events.ts';
import { itemsIn, tasksOf } from '../../../shared/run/model/graph.ts';
import { isStale } from '../../../shared/run/model/stale.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { waitsFor } from '../../../shared/run/model/task.ts';
import type { TaskCode } from '../../../shared/run/rules/selected-tasks.ts';
import { codeOfAll, describeConflicts, withDescendants } from '../../../shared/run/rules/selected-tasks.ts';
import { listNames } from '../../../shared/text.ts';
import type { Selection } from '../results/selection.ts';

const MOST_LISTED = 50;

export function refusal(heading: string, refusals: Refusal[], next: string | Remedy): FanfoldError {
  const listed = refusals.slice(0, MOST_LISTED);
  const lines = listed.map(({ path, reason }) => `  ${path} ${reason}`);
  if (refusals.length > MOST_LISTED) lines.push(`  and ${refusals.length - MOST_LISTED} more`);
  const files = refusals.map(({ path }) => path);
  return new FanfoldError('conflict', { ...refused([heading, ...lines].join('\n'), next), files, refusals: listed });
}

/** `heading` says what was not done. */
export function taskConflicts(
  heading: string,
  { run, tasks }: Selection,
  paths: string[],
  others: LandedResult[] = [],
): FanfoldError | undefined {
  if (paths.length === 0) return undefined;
  const all = [
    ...new Set([
      ...tasksOf(
        run,
        others.map(({ taskId }) => taskId),
      ),
      ...tasks,
    ]),
  ];
  const next = { kind: 'resolve', runId: run.info.id } as const;
  return refusal(`${heading}, because the tasks conflict with each other:`, describeConflicts(run, all, paths), next);
}

export function refuseFailed(
  heading: string,
  runId: string,
  { passed, command, output = '' }: Tested,
  cautions: Cautions,
): void {
  if (passed !== false) return;
  const message = [
    `${heading}, because this selection failed \`${command}\`:`,
    output.trimEnd(),
    ...describeTrouble(cautions),
  ].join('\n');
  throw new FanfoldError('verify', { message, ...remedy({ kind: 'force', runId }) });
}

/** What is named must be fit to land. */
export function refuseUnfit({ run, named, codes, unticked }: Selection, refusesStale = false): void {
  refuseUndecided(run, named);
  const out = withDescendants(run, unticked.tasks);
  const ticked = [...run.tasks.values()].filter(({ id, stage }) => stage === 'done' && !out.has(id));
  refuseStale(run, refusesStale && named.length === 0 ? codeOfAll(run, ticked) : codes);
}

/** Only a winner's code may land. */
function refuseUndecided(run: Run, named: readonly string[]): void {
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

function refuseStale(run: Run, codes: TaskCode[]): void {
  const stale = codes.flatMap(({ task }) => (isStale(run, task) ? task.id : []));
  if (stale.length === 0) return;
  throw new FanfoldError('refused', {
    message: `Nothing was applied: ${listNames(stale)} ${stale.length === 1 ? 'is' : 'are'} stale, because a task before was revised or has another winner.`,
    ...remedy({ kind: 'resume_stale', runId: run.info.id }),
  });
}
