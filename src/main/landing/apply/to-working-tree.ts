import { isDeepStrictEqual } from 'node:util';
import { plural } from '../../../shared/format.ts';
import type { ApplyPreview } from '../../../shared/landing.ts';
import { countOfFiles } from '../../../shared/landing.ts';
import { type FanfoldError, toProblem } from '../../../shared/problem.ts';
import type { Remedy } from '../../../shared/remedy.ts';
import type { LandedResult, LandingFact } from '../../../shared/run/model/events.ts';
import { tasksOf } from '../../../shared/run/model/graph.ts';
import { changeOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { ApplyPlan } from '../../git/apply.ts';
import { planApply, readLiveFor, writeApply } from '../../git/apply.ts';
import type { LiveTree } from '../../git/live-tree.ts';
import { mergeOver, treeOf } from '../../git/merge.ts';
import { resolveCommit } from '../../git/repository.ts';
import { Git } from '../../git/run-git.ts';
import { originOfSnapshot } from '../../git/snapshot.ts';
import { pin, runRefs } from '../../git/store.ts';
import { changedPaths, diffWithRenames } from '../../git/trees.ts';
import { undoneUnder } from '../../git/undo.ts';
import { crashPoint } from '../../process/crash-point.ts';
import type { Engine } from '../../storage/engine.ts';
import type { Selection } from '../results/selection.ts';
import { cautionsOf } from '../results/selection.ts';
import { newApplyId, pastApplies, runIdOf } from './history.ts';
import type { Move } from './move.ts';
import { pathsNamed, planMove } from './move.ts';
import { refusal, taskConflicts } from './refusal.ts';
import { record, writeIntended } from './settle.ts';
import { testedOf } from './tested.ts';

/** An apply to the working tree, worked out and not yet written. */
export interface PlannedApply {
  move: Move;
  live: LiveTree;
  plan: ApplyPlan;
  /** The tree of the last apply. */
  last: string;
  obstacle?: FanfoldError;
}

export async function planForWorkingTree(
  engine: Engine,
  selection: Selection,
  files?: string[],
  heading = 'Nothing was applied',
): Promise<PlannedApply> {
  const { store, base, tree } = selection;
  const past = await pastApplies(engine, selection);
  const live = await readLiveFor(store, base, [...past.map((each) => each.tree), tree]);
  const move = await planMove(engine, selection, past, live.tree, await pathsNamed(selection, past, files));
  const plan = await planApply(store, live, move.held, move.target);
  const obstacle =
    taskConflicts(heading, selection, move.conflicts, move.results) ?? (await inTheWay(heading, selection, plan));
  return { move, live, plan, last: past.findLast(({ isHere }) => isHere)?.tree ?? base, obstacle };
}

async function inTheWay(heading: string, selection: Selection, plan: ApplyPlan): Promise<FanfoldError | undefined> {
  const { refusals } = plan;
  if (refusals.length === 0) return undefined;
  const next = await wayAround(selection, new Set(refusals.map(({ path }) => path)));
  return refusal(`${heading}, because of ${plural(refusals.length, 'file')} in your working tree:`, refusals, next);
}

async function wayAround({ run, store, base }: Selection, paths: Set<string>): Promise<Remedy> {
  const runId = run.info.id;
  if (run.info.isOnPull) return { kind: 'push_instead', runId };
  const earlier = await undoneUnder(store, base, paths);
  if (earlier) return { kind: 'apply_earlier', runId: runIdOf(earlier) };
  // An edit that is committed cannot be put aside, and a branch from HEAD would meet it too.
  const [{ commit: then }, head] = await Promise.all([originOfSnapshot(store, base), resolveCommit(store.top, 'HEAD')]);
  const since =
    then && head && !run.info.settings.base ? ['diff-tree', '-r', '-z', '--name-only', then, head] : undefined;
  const committed = since ? await Git.user(store.top).fields(since, { allow: [128] }) : [];
  return { kind: committed.some((path) => paths.has(path)) ? 'redo' : 'apply_to_branch', runId };
}

export async function previewOf(selection: Selection, journaled: Run, planned: PlannedApply): Promise<ApplyPreview> {
  const { run, store, codes } = selection;
  const { move, plan, obstacle } = planned;
  // With no file to write, it may all have come by other means, such as `git apply`.
  const held = plan.files.length === 0 && !obstacle ? move.results : move.had;
  const isCurrent = ({ taskId, commit }: LandedResult): boolean =>
    tasksOf(run, [taskId]).some((task) => changeOf(run, task)?.commit === commit);
  return {
    project: store.top,
    taskIds: codes.map(({ task }) => task.id),
    files: plan.files,
    ...(await sortFiles(selection, planned)),
    held: held.filter(isCurrent).map(({ taskId, isPart }) => ({ taskId, isPart })),
    takenBack: move.had.map(({ taskId }) => taskId).filter((id) => !move.results.some(({ taskId }) => taskId === id)),
    cautions: await cautionsOf(selection, journaled),
    tested: await testedOf(run, plan.after, move.target),
    obstacle: obstacle && toProblem(obstacle),
  };
}

async function sortFiles(
  { store, base }: Selection,
  { move, plan, last }: PlannedApply,
): Promise<Pick<ApplyPreview, 'takesBack' | 'restores' | 'adds'>> {
  const { held, had, target, results } = move;
  const lost = new Set<string>();
  if (held !== (await treeOf(store, base))) {
    // Merging what it has into the target adds whatever the target lacks. A later task that rewrites a line conflicts
    // there too, and takes nothing back.
    const both = await mergeOver(store, base, target, held);
    const isReplacing = had.some(({ commit }) => !results.some((each) => each.commit === commit));
    for (const path of await changedPaths(store, target, both.tree))
      if (isReplacing || !both.conflicts.includes(path)) lost.add(path);
  }
  const fresh = new Set(await changedPaths(store, last, target));
  const reverted = new Set((await changedPaths(store, held, last)).filter((path) => !fresh.has(path)));
  const lists: Record<'takesBack' | 'restores' | 'adds', string[]> = { takesBack: [], restores: [], adds: [] };
  for (const { path, oldPath = path } of await diffWithRenames(store, plan.before, plan.after)) {
    lists[lost.has(path) || lost.has(oldPath) ? 'takesBack' : reverted.has(path) ? 'restores' : 'adds'].push(path);
  }
  return lists;
}

export async function writeToWorkingTree(
  engine: Engine,
  { run, store, base }: Selection,
  { move, plan, last }: PlannedApply,
  preview: ApplyPreview,
): Promise<void> {
  const runId = run.info.id;
  const { target: tree, results } = move;
  const { files, taskIds } = preview;
  if (files.length === 0 && tree === (await treeOf(store, last)) && isDeepStrictEqual(results, move.had)) return;
  const applyId = newApplyId(runId);
  const facts: LandingFact[] = [
    { type: 'run.applied', applyId, taskIds, files, count: countOfFiles(preview), base, results, tree },
  ];
  await pin(store, runRefs(runId), tree);
  // With nothing to write, the work has come by other means. Either way it is no longer unapplied.
  if (files.length === 0) return record(engine, runId, facts);
  await writeIntended(engine, store, { runId, goal: { applyId, state: 'applied' }, facts }, () =>
    writeApply(store, plan, applyId, crashPoint),
  );
}
