// One way to land. A working tree or a branch moves from what it has of a run, judged by its content, to the selection.
// Both ends are trees on the run's snapshot, with no edit of the user's, so one three-way merge makes the move.

import { descendantsOf } from '../../../shared/graph/relations.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { LandedResult } from '../../../shared/run/model/events.ts';
import { graphOf, inDependencyOrder, tasksOf } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { codeOf, everChanged, withDescendants } from '../../../shared/run/rules/selected-tasks.ts';
import { isDependencyFile } from '../../git/dependency-files.ts';
import { heldTree } from '../../git/held-tree.ts';
import { mergeOver, treeOf } from '../../git/merge.ts';
import { resolveConflicts } from '../../git/resolve-conflicts.ts';
import type { Store } from '../../git/store.ts';
import { changedPaths, diffTrees, diffWithRenames, editTree } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { relocker } from '../folder/relock.ts';
import type { Selection } from '../results/selection.ts';
import { shownStart, tickedTree } from '../results/selection.ts';
import { asResults, mergeResults } from '../results/task-code.ts';
import type { PastApply } from './history.ts';

export interface Move {
  /** What it has now. */
  held: string;
  had: LandedResult[];
  /** What it is to have. */
  target: string;
  results: LandedResult[];
  /** The files in which tasks conflict with each other. `target` has markers there. */
  conflicts: string[];
}

type Target = Pick<Move, 'target' | 'results' | 'conflicts'>;

/** `current` is the whole tree of the working tree or the branch. With `paths`, all other files stay as they are. */
export async function planMove(
  engine: Engine,
  selection: Selection,
  all: PastApply[],
  current: string,
  paths?: ReadonlySet<string>,
): Promise<Move> {
  const { store, base, named, codes, tree, conflicts } = selection;
  const { held, past } = await heldOf(selection, all, current);
  const isBare = held === (await treeOf(store, base));
  const had = isBare ? [] : await presentIn(engine, selection, held, past.at(-1)?.results ?? []);
  const whole = { target: tree, results: asResults(codes), conflicts };
  const wanted = named.length === 0 || isBare ? whole : await besideOthers(engine, selection, past, held, had);
  if (!paths)
    return { ...wanted, held, had, results: await presentIn(engine, selection, wanted.target, wanted.results) };

  const target = await withOnly(store, held, wanted.target, paths);
  const brought = await presentIn(engine, selection, target, wanted.results);
  const stay = had.filter(({ taskId }) => !brought.some((each) => each.taskId === taskId));
  return {
    held,
    had,
    target,
    results: [...stay, ...brought],
    conflicts: wanted.conflicts.filter((path) => paths.has(path)),
  };
}

/** What `current` has of the run, and the applies that this came from. */
async function heldOf(
  { store, base }: Selection,
  all: PastApply[],
  current: string,
): Promise<{ held: string; past: PastApply[] }> {
  const past = all.filter(({ isHere }) => isHere);
  const own = past.map(({ tree }) => tree);
  let held = await heldTree(store, [base, ...own], current);
  const others = new Map(all.filter(({ tree }) => !own.includes(tree)).map((each) => [each.tree, each]));
  for (const other of others.values()) {
    // Of an apply that went elsewhere, only the changes that are plainly there count.
    const more = await heldTree(store, [held, other.tree], current, () => false);
    if (more !== held) past.push(other);
    held = more;
  }
  return { held, past };
}

/** The tree `from` with only these paths of its change to `to`. */
export async function withOnly(store: Store, from: string, to: string, paths: ReadonlySet<string>): Promise<string> {
  const changes = (await diffTrees(store, from, to)).filter(({ path }) => paths.has(path));
  return editTree(
    store,
    from,
    changes.map((change) => [change.path, change.to]),
  );
}

/** The named tasks' work takes the place of their earlier work, and of what was built on that. All other work stays. */
async function besideOthers(
  engine: Engine,
  selection: Selection,
  past: PastApply[],
  held: string,
  had: LandedResult[],
): Promise<Target> {
  const { run, store, base, named, tasks, codes, tree } = selection;
  const scope = new Set([...named, ...tasks.map(({ id }) => id)]);
  const commits = new Map(codes.map(({ task, commit }) => [task.id, commit]));
  const replacedAmong = (results: LandedResult[]): LandedResult[] => {
    const outdated = results.filter(({ taskId, commit }) => scope.has(taskId) && commits.get(taskId) !== commit);
    const displaced = withDescendants(
      run,
      outdated.map(({ taskId }) => taskId),
    );
    return results.filter(({ taskId }) => scope.has(taskId) || displaced.has(taskId));
  };
  const replaced = replacedAmong(had);
  const others = had.filter((each) => !replaced.includes(each));
  const order = inDependencyOrder(run).map(({ id }) => id);
  const results = [...others, ...asResults(codes)].sort((a, b) => order.indexOf(a.taskId) - order.indexOf(b.taskId));

  const merge = async (some: LandedResult[]): Promise<Pick<Move, 'target' | 'conflicts'>> => {
    const { commit, conflicts } = await mergeResults(engine, run, store, some);
    return {
      target: await tickedTree(
        selection,
        commit,
        some.map(({ taskId }) => taskId),
      ),
      conflicts,
    };
  };
  // As a rule nothing was reverted or applied in part. Then this is the very tree that one apply of them all would give.
  if ((await merge(had)).target === held) return { ...(await merge(results)), results };

  const earlier: string[] = [];
  for (const each of past) {
    const own = replacedAmong(each.results).filter(({ taskId }) => !others.some((other) => other.taskId === taskId));
    earlier.push((await mergeResults(engine, run, store, own)).commit);
  }
  const theirs = await heldTree(store, [base, ...earlier], held, builtOn(run, [...scope], others));
  const merged = await resolveConflicts(
    store,
    await mergeOver(store, theirs, held, tree),
    relocker(engine, run, store),
  );
  return { target: merged.tree, results, conflicts: [...selection.conflicts, ...merged.conflicts] };
}

/** Whether a file may have these tasks' lines in another form: a later task rewrote them, or a merge by key did. */
function builtOn(run: Run, taskIds: string[], results: LandedResult[]): (path: string) => boolean {
  const later = descendantsOf(graphOf(run), taskIds);
  const paths = new Set(
    tasksOf(
      run,
      results.map(({ taskId }) => taskId),
    ).flatMap((task) => (later.has(task.id) ? everChanged(run, task) : [])),
  );
  return (path) => paths.has(path) || isDependencyFile(path);
}

/** Those of `results` that `tree` has, wholly or in part. An earlier result of a task is taken at its word. */
async function presentIn(
  engine: Engine,
  { run, store, base }: Selection,
  tree: string,
  results: LandedResult[],
): Promise<LandedResult[]> {
  const lacking = new Set(await changedPaths(store, (await mergeResults(engine, run, store, results)).commit, tree));
  if (lacking.size === 0) return results.map(({ taskId, commit }) => ({ taskId, commit }));
  const changed = new Set(await changedPaths(store, base, tree));

  async function judge(result: LandedResult): Promise<LandedResult | undefined> {
    const { taskId, commit } = result;
    const task = run.tasks.get(taskId);
    const code = task && codeOf(run, task);
    if (code?.commit !== commit) return result;
    const own = await changedPaths(store, code.start, commit);
    if (!own.some((path) => lacking.has(path))) return { taskId, commit };
    if (!own.some((path) => changed.has(path))) return undefined;
    const share = await heldTree(store, [code.start, commit], tree, builtOn(run, [taskId], results));
    if (share === (await treeOf(store, commit))) return { taskId, commit };
    return share === (await treeOf(store, code.start)) ? undefined : { taskId, commit, isPart: true };
  }
  const present: LandedResult[] = [];
  for (const result of results) present.push(...[(await judge(result)) ?? []].flat());
  return present;
}

/** The paths that `--file` stands for. Each must be in the change on show, or in an earlier apply that may be taken back. */
export async function pathsNamed(
  selection: Selection,
  past: PastApply[],
  files: string[] | undefined,
): Promise<Set<string> | undefined> {
  if (!files) return undefined;
  const { store, base, merged, run, named } = selection;
  const changes = await diffWithRenames(store, shownStart(selection), merged);
  const ofNamed = new Set(tasksOf(run, named).flatMap((task) => everChanged(run, task)));
  const applied = (await changedPaths(store, base, past.findLast(({ isHere }) => isHere)?.tree ?? base)).filter(
    (path) => named.length !== 1 || ofNamed.has(path),
  );
  return new Set(
    files.flatMap((file) => {
      const change = changes.find(({ path, oldPath }) => file === path || file === oldPath);
      if (change) return [change.path, change.oldPath ?? change.path];
      if (applied.includes(file)) return file;
      const next = 'Give its path as `fanfold diff --stat` shows it, from the top of the repository.';
      throw new FanfoldError('bad_input', { message: `The patch has no change to ${file}.`, next });
    }),
  );
}
