import { plural } from '../../../shared/format.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { attemptsOf, changeOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { listNames } from '../../../shared/text.ts';
import { type ApplyPlan, planApply, writeApply } from '../../git/apply.ts';
import { mergeCommits } from '../../git/merge.ts';
import { crashPoint } from '../../process/crash-point.ts';
import type { Engine } from '../../storage/engine.ts';
import { combinedRange } from '../results/results.ts';
import { startOf } from '../results/task-code.ts';
import { refusal, refuseTaskConflicts } from './refusal.ts';
import { type ApplyRequest, appliedFact } from './request.ts';
import { record, writeIntended } from './settle.ts';

/** Returns the files that were written or, for a check, would be. */
export async function applyToWorkingTree(engine: Engine, request: ApplyRequest): Promise<string[]> {
  const { run, store, check } = request;
  const runId = run.info.id;
  const applied = appliedResults(run, store.top);
  const removed = request.only ? [] : resultsToRemove(request, applied);
  const plan = await planFor(request, applied, removed);
  if (plan.refusals.length > 0) {
    throw refusal(
      `Nothing was applied, because of ${plural(plan.refusals.length, 'file')} in your working tree:`,
      plan.refusals,
      { kind: 'apply_to_branch', runId },
    );
  }
  if (check) return plan.files;

  const fact = { ...appliedFact(request, plan.files), ...(removed.length > 0 && { removed }) };
  const { applyId, commits } = fact;
  if (plan.files.length > 0) {
    const intent = { runId, goal: { applyId, state: 'applied' as const }, facts: [fact] };
    await writeIntended(engine, store, intent, () => writeApply(store, plan, applyId, crashPoint));
  } else if (request.tasks.some(({ task, commit }) => commits.length > 0 && applied.get(task.id) !== commit)) {
    // It came in piece by piece, or through `git apply`. Either way it is no longer unapplied work.
    await record(engine, runId, [fact]);
  }
  return plan.files;
}

async function planFor(request: ApplyRequest, applied: Map<string, string>, removed: string[]): Promise<ApplyPlan> {
  const { run, store, base, tasks, only } = request;
  const alreadyApplied = [...applied.values()];
  // After a revision, or when a stopped task's partial work was applied and the task has finished since.
  const outdated = tasks.flatMap(({ task, commit }) => ((applied.get(task.id) ?? commit) === commit ? [] : task.id));
  if (only && outdated.length > 0) {
    throw new FanfoldError('refused', {
      message: `Nothing was applied: your working tree has an earlier result of ${listNames(outdated)}, which a part cannot replace.`,
      next: 'Undo that apply first, or apply the new result in full.',
    });
  }
  if (only) return planApply(store, { base, result: only.to, alreadyApplied, only });

  const { to: result, conflicts } = await combinedRange(run, request);
  refuseTaskConflicts(conflicts);
  const earlier = new Set([...tasks.flatMap(({ task }) => applied.get(task.id) ?? []), ...removed]);
  const isReplacing = outdated.length + removed.length > 0;
  const replaces = isReplacing ? (await mergeCommits(store, run.info.id, [...earlier])).commit : undefined;
  return planApply(store, { base, result, alreadyApplied, replaces });
}

/** What a newer result replaces and, for a whole run, what a `when` or a list has left out since it was applied. */
function resultsToRemove({ run, tasks, isWhole }: ApplyRequest, applied: Map<string, string>): string[] {
  const all = [...run.tasks.values()];
  const standing = new Set(all.map((task) => task.stage !== 'omitted' && changeOf(run, task)?.commit));
  const present = new Set(commitsInWorkingTree(run));
  // A finished item counts too: before its list changed, its id may have belonged to another value, whose result was
  // applied.
  const leftOut = all
    .filter(({ item, stage }) => stage === 'omitted' || (item && stage === 'done'))
    .flatMap((task) => attemptsOf(run, task).flatMap(({ change }) => (change?.patch ? change.commit : [])));
  const replaced = tasks.flatMap(({ task }) => applied.get(task.id) ?? []);
  return [...new Set([...replaced, ...(isWhole ? leftOut : [])])].filter(
    (commit) => present.has(commit) && !standing.has(commit),
  );
}

/** Oldest first. */
function commitsInWorkingTree({ applies }: Run): string[] {
  return applies
    .filter(({ undone, branch }) => !undone && branch === undefined)
    .reduce<string[]>(
      (present, { commits, removed }) => [...present.filter((commit) => !removed?.includes(commit)), ...commits],
      [],
    );
}

/** By task, the result of it that went to this working tree last. */
function appliedResults(run: Run, project: string): Map<string, string> {
  const commits = commitsInWorkingTree(run);
  const order = new Map(commits.map((commit, index) => [commit, index]));
  const results = new Map<string, string>();
  for (const task of run.tasks.values()) {
    if (startOf(run, task)?.project !== project) continue;
    const own = attemptsOf(run, task).flatMap(({ change }) => (change?.patch ? (order.get(change.commit) ?? []) : []));
    const latest = commits[Math.max(...own)];
    if (latest) results.set(task.id, latest);
  }
  return results;
}
