// What comes after a plan's last task: its `verify` on the merged result, then a mend or a search for the cause. Every
// step is a leaf, so going through it again costs nothing for as long as the tasks' results are the same.

import { DEFAULT_TIMEOUT_S } from '../../shared/agents/agent.ts';
import { ancestorsOf } from '../../shared/graph/relations.ts';
import { showCommand } from '../../shared/plan/command-line.ts';
import type { Command } from '../../shared/plan/plan.ts';
import type { Problem } from '../../shared/problem.ts';
import { describeProblem } from '../../shared/problem.ts';
import { remedy } from '../../shared/remedy.ts';
import { findTask, graphOf, specsOf } from '../../shared/run/model/graph.ts';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { baseOf, changeOf, startOf } from '../../shared/run/model/select.ts';
import { inputsHash } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { mendingTask } from '../../shared/run/rules/added-tasks.ts';
import { carriedFact } from '../../shared/run/rules/carry.ts';
import { evidenceOf, WHOLE_RESULT } from '../../shared/run/rules/checks.ts';
import type { TaskCode } from '../../shared/run/rules/selected-tasks.ts';
import { codeOfAll, describeConflicts, selectedTasks } from '../../shared/run/rules/selected-tasks.ts';
import { abbreviate } from '../../shared/text.ts';
import { readLiveTree } from '../git/live-tree.ts';
import { keepTree, mergeOver, treeOf } from '../git/merge.ts';
import { protectedCommit } from '../landing/results/protected-files.ts';
import { asResults, mergeResults } from '../landing/results/task-code.ts';
import { hashOf } from '../storage/hash.ts';
import { storeOf } from '../storage/project-store.ts';
import type { TaskContext } from './context.ts';
import { findCulprit } from './find-culprit.ts';
import type { LeafRequest } from './leaf-request.ts';
import { runTask } from './run-task.ts';
import { clonePlace, taskRequest } from './task-request.ts';
import { taskWork } from './task-work.ts';
import type { Verified } from './verify-work.ts';
import { verifyWork } from './verify-work.ts';

/** Gives what fails the run, if anything does. */
export async function verifyWhole(context: TaskContext): Promise<Problem | undefined> {
  const { engine, recorder } = context;
  const run = asItStands(recorder.run);
  const { id: runId, project, settings } = run.info;
  const codes = codeOfAll(
    run,
    selectedTasks(run, []).filter(({ spec }) => !spec.mends),
  ).filter((code) => code.project === project);
  const [tasks, store] = [codes.map(({ task }) => task), storeOf(engine, project)];
  const hasWork = [...run.tasks.values()].some(({ stage }) => stage === 'done');
  if (!hasWork || (!settings.verify && !mayConflict(run, tasks))) return undefined;

  const merged = await mergeResults(engine, run, store, asResults(codes));
  const clash = describeConflicts(run, tasks, merged.conflicts).map(({ path, reason }) => `${path} ${reason}.`);
  const conflict: Problem | undefined =
    clash.length > 0
      ? {
          code: 'conflict',
          message: `The tasks conflict with each other: ${abbreviate(clash.join(' '), 2000)}`,
          ...remedy({ kind: 'resolve', runId }),
          files: merged.conflicts,
        }
      : undefined;
  const { verify: command, retries } = settings;
  if (!command) {
    if (conflict) await recorder.record({ type: 'run.warned', message: describeProblem(conflict), untilResume: true });
    return undefined;
  }

  const earlierMend = [...recorder.run.tasks.values()].find(({ spec }) => spec.mends);
  const counts = { runs: 0, failures: 0 };
  async function recordVerdict(commit: string, passed: boolean, output: string): Promise<void> {
    const [tree, selection] = [
      await treeOf(store, await withWorkInPlace(context, commit)),
      await treeOf(store, commit),
    ];
    await recorder.record({
      type: 'run.verified',
      command: showCommand(command ?? ''),
      passed,
      output,
      tree,
      selection,
      whole: { ...counts },
    });
  }

  let result: Verified = { output: conflict?.message ?? '' };
  // The cause of a failure from before this resume may have lain outside the work, unless a mend has removed it.
  for (let again: string | undefined; !conflict; again = result.failure?.leafId) {
    result = await verifyMerge(context, merged.commit, codes, command, again);
    counts.runs += 1;
    counts.failures += result.failure ? 1 : 0;
    if (!result.failure || earlierMend?.results || isFromThisPeriod(recorder.run, result.failure.leafId)) break;
  }
  const hasPassed = !conflict && !result.failure;
  await recordVerdict(merged.commit, hasPassed, result.output);
  if (hasPassed) {
    if (!earlierMend) return undefined;
    const reason = 'The merged result passes without it.';
    return void (await recorder.record({
      type: 'task.omitted',
      taskId: earlierMend.id,
      reason,
      inputs: inputsHash(recorder.run, earlierMend),
    }));
  }

  if (retries && codes.length > 0) {
    // A mend of an earlier merge, as when some tasks had yet to finish, is tried on this one before a new one is paid for.
    if (earlierMend?.results && startOf(recorder.run, earlierMend)?.commit !== merged.commit)
      await recorder.record(carriedFact(recorder.run, [earlierMend]));
    const { run: after, task } = await mend(context, tasks, (await result.failure?.feedback()) ?? '');
    const { verify } = evidenceOf(after, task);
    counts.runs += verify?.runs ?? 0;
    counts.failures += verify?.failures ?? 0;
    const commit = changeOf(after, task)?.commit;
    const isMended = task.stage === 'done' && commit !== undefined && startOf(after, task)?.commit === merged.commit;
    if (commit && verify?.passed === false) await recordVerdict(commit, false, verify.output);
    await recordVerdict(isMended ? commit : merged.commit, isMended, (isMended && verify ? verify : result).output);
    if (isMended || task.stage === 'waiting') return undefined;
  }
  if (conflict) return conflict;

  const cause = await findCulprit(run, codes, async (some) => {
    const { commit, conflicts } = await mergeResults(engine, run, store, asResults(some));
    return conflicts.length > 0 ? undefined : !(await verifyMerge(context, commit, some, command)).failure;
  });
  return {
    code: 'verify',
    message: `The merged result did not pass \`${showCommand(command)}\`. ${cause}`,
    ...remedy({ kind: 'mend_whole', runId }),
  };
}

/** Spares most runs a merge that nobody has asked for yet. */
function mayConflict(run: Run, tasks: TaskState[]): boolean {
  const builtOn = ancestorsOf(
    graphOf(run),
    tasks.map(({ id }) => id),
  );
  const paths = tasks.flatMap((task) => changeOf(run, task)?.files ?? []);
  return tasks.filter(({ id }) => !builtOn.has(id)).length > 1 && new Set(paths).size < paths.length;
}

function isFromThisPeriod({ leaves, periods }: Run, leafId: string): boolean {
  const leaf = leaves.get(leafId);
  return !leaf?.reused && (leaf?.attempts.at(-1)?.reservedAt ?? 0) >= (periods.at(-1)?.from ?? 0);
}

/** What tasks in place have done is in the user's folder, and in no commit. */
async function withWorkInPlace({ engine, recorder: { run } }: TaskContext, commit: string): Promise<string> {
  const { id, project, settings } = run.info;
  if (settings.base || !specsOf(run).some(({ isolation }) => isolation === 'none')) return commit;
  const store = storeOf(engine, project);
  const { tree, conflicts } = await mergeOver(store, baseOf(run, project), (await readLiveTree(store)).tree, commit);
  return conflicts.length > 0 ? commit : keepTree(store, id, tree, commit);
}

async function verifyMerge(
  context: TaskContext,
  merged: string,
  codes: TaskCode[],
  command: Command,
  again?: string,
): Promise<Verified> {
  const { run } = context.recorder;
  const { project, settings } = run.info;
  const base = baseOf(run, project);
  const commit = await protectedCommit(
    run,
    storeOf(context.engine, project),
    codes,
    await withWorkInPlace(context, merged),
  );
  const place = clonePlace(context, run.info, commit);
  const request: LeafRequest = {
    // No such leaf runs. It stands for the merge, whose files go into the id of the check.
    leaf: {
      id: hashOf([WHOLE_RESULT, place.folder, settings.setup]),
      taskId: WHOLE_RESULT,
      purpose: 'task',
      start: { project, commit: base },
    },
    label: 'verify',
    call: { kind: 'command', command },
    place,
    reserveTokens: 0,
    timeoutS: DEFAULT_TIMEOUT_S,
  };
  const work = { request, text: '', change: { commit, files: [], patch: '' } };
  return verifyWork(context, work, { command, protect: [] }, again, context.signal);
}

/** Has the coder mend the merge of these tasks. Gives its task as it then stands. */
async function mend(
  context: TaskContext,
  tasks: TaskState[],
  feedback: string,
): Promise<{ run: Run; task: TaskState }> {
  const { recorder } = context;
  const spec = mendingTask(asItStands(recorder.run), tasks, feedback);
  const { id: taskId } = spec;
  await recorder.record({ type: 'tasks.added', tasks: [spec] });
  await recorder.decide((run) => [{ type: 'task.started', taskId, inputs: inputsHash(run, findTask(run, taskId)) }]);
  await runTask(context, taskId, async () =>
    taskRequest(context, await taskWork(context, findTask(recorder.run, taskId), recorder.run.info)),
  );
  context.signal.throwIfAborted();
  const run = findTask(recorder.run, taskId).stage === 'waiting' ? recorder.run : asItStands(recorder.run);
  return { run, task: findTask(run, taskId) };
}
