import type { Agent } from '../../shared/agents/agent.ts';
import { type RunFact, runWarning } from '../../shared/run/model/events.ts';
import { leavesOf } from '../../shared/run/model/select.ts';
import type { RunInfo } from '../../shared/run/model/spec.ts';
import type { Leaf, Run, TaskState } from '../../shared/run/model/state.ts';
import { finishedAttempt, sessionSpend } from '../../shared/run/rules/past-attempts.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import type { Reuse } from '../client/requests.ts';
import { listCopies } from '../git/copy.ts';
import { shareSnapshot } from '../git/snapshot.ts';
import { pin, runRefs, type Store } from '../git/store.ts';
import { commitTree } from '../git/trees.ts';
import { carryTicks } from '../landing/results/ticks.ts';
import { checkReusable, gainsNetwork } from '../project/runs/reusable.ts';
import { changedVariables, type VariablesTest } from '../project/runs/variables.ts';
import { readRun } from '../reading/read-run.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import {
  askedOf,
  type ReusableLeaf,
  type ReuseIndex,
  readReuseIndex,
  reusableTranscript,
  type Steering,
  shareTranscript,
  writeReuseIndex,
} from './reuse-index.ts';

/** Few enough for one command line. */
const PARENTS_AT_ONCE = 500;

/**
 * Hands the earlier run's finished leaves to the run `info`, and unless it is to `rebase`, its bases too.
 * The caller holds the locks of `projects`, the repositories that the new run may work in.
 */
export async function prepareReuse(
  engine: Engine,
  info: RunInfo,
  { runId, rebase }: Reuse,
  projects: readonly string[],
  agents: readonly Agent[],
): Promise<RunFact[]> {
  const earlier = await readRun(engine, runId);
  checkReusable(earlier, info.project);
  const { leaves } = await indexReusable(engine, earlier, info, await changedVariables(engine.home, earlier, agents));
  // A plan that names another `base` asks for other files.
  const keepsBases = !rebase && earlier.info.settings.base === info.settings.base;
  const facts: RunFact[] = [];
  for (const [project, commit] of earlier.bases) {
    if (!projects.includes(project)) continue;
    const store = storeOf(engine, project);
    const commits = leaves.flatMap((reusable) => (reusable.leaf.start?.project === project ? commitsOf(reusable) : []));
    await keep(store, info.id, [...new Set(commits)]);
    if (!keepsBases) continue;
    await shareSnapshot(store, { runId: info.id, from: runId, commit });
    facts.push({ type: 'run.snapshotted', project, commit });
    for (const message of (await listCopies(store, info.settings.copy)).warnings) facts.push(runWarning(message));
  }
  if (keepsBases) await carryTicks(engine, earlier, info.id);
  return facts;
}

async function indexReusable(
  { home }: Engine,
  earlier: Run,
  { id: newId, agents }: RunInfo,
  hasOtherVariables: VariablesTest,
): Promise<ReuseIndex> {
  const { id, reuses } = earlier.info;
  // A run that did not get to its end has yet to take over some of what it could reuse itself.
  const unclaimed = reuses && earlier.status !== 'completed' ? await readReuseIndex(home, id) : undefined;
  const own = [...earlier.leaves.values()]
    .filter(({ taskId }) => !gainsNetwork(earlier, earlier.tasks.get(taskId), agents))
    .filter((leaf) => !hasOtherVariables(leaf))
    .flatMap((leaf) => reusableLeaf(earlier, leaf) ?? []);
  const older = (unclaimed?.leaves ?? []).filter(
    ({ leaf }) => !finishedAttempt(earlier.leaves.get(leaf.id)) && !hasOtherVariables(leaf),
  );
  for (const [leaves, fileOf] of [
    [own, transcriptFile],
    [older, reusableTranscript],
  ] as const) {
    for (const { leaf } of leaves) {
      await shareTranscript(fileOf(home, id, leaf.id), reusableTranscript(home, newId, leaf.id));
    }
  }
  const steering = [...earlier.tasks.values()].flatMap((task) => steeringOf(earlier, task) ?? []);
  // Such a leaf runs again under its old id. The messages still hold for it, but a choice among the old results does not.
  const all = [...earlier.leaves.values(), ...(unclaimed?.leaves ?? []).map(({ leaf }) => leaf)];
  const outdated = new Set(all.filter(hasOtherVariables).map((leaf) => leaf.id));
  const carried = [...steering, ...(unclaimed?.steering ?? [])].map((each) =>
    each.firstLeafIds.some((leafId) => outdated.has(leafId)) ? { ...each, firstLeafIds: [] } : each,
  );
  const known = { leaves: [...own, ...older], steering: carried };
  await writeReuseIndex(home, newId, known);
  return known;
}

function reusableLeaf(run: Run, leaf: Leaf): ReusableLeaf | undefined {
  const last = finishedAttempt(leaf);
  // Nothing tells whether the user's folder is as it was, and a command costs nothing to run again.
  if (!last || (!leaf.start && !leaf.agent)) return undefined;
  const { attempts, verdict, taskFailedChecks, requestedAt: _at, wait: _wait, reused: _reused, ...info } = leaf;
  return {
    leaf: info,
    attempts: attempts.map((attempt) => {
      const { agent, sessionId, workspace, worker, text, problem } = attempt;
      return { agent, sessionId, workspace, worker, problem, text: attempt === last ? text : undefined };
    }),
    commit: last.change?.commit,
    kept: last.change?.kept,
    sessionSpend: last.sessionId ? sessionSpend(run, last.sessionId) : NO_SPEND,
    verdict,
    taskFailedChecks,
  };
}

function steeringOf(run: Run, task: TaskState): Steering | undefined {
  const { messages, candidates, choice } = task;
  if (messages.length === 0 && choice?.by !== 'person') return undefined;
  const leaves = leavesOf(run, task);
  const firstLeafIds =
    candidates?.map(({ leafId }) => leafId) ?? leaves.slice(-1).map(({ origin, id }) => origin ?? id);
  const leafIds = leaves.flatMap(({ origin, id }) => (firstLeafIds.includes(origin ?? id) ? id : []));
  return { firstLeafIds, leafIds, asked: askedOf(task), messages, candidates, choice };
}

function commitsOf({ commit, kept }: ReusableLeaf): string[] {
  return [commit, kept?.ignored, kept?.git?.dir, kept?.git?.left?.files].filter((id) => id !== undefined);
}

/**
 * Keeps these commits from gc. A ref for each would mean a disk flush each, so a few commits with them as parents get
 * the refs.
 */
async function keep(store: Store, runId: string, commits: string[]): Promise<void> {
  for (let at = 0; at < commits.length; at += PARENTS_AT_ONCE) {
    const parents = commits.slice(at, at + PARENTS_AT_ONCE);
    await pin(store, runRefs(runId), await commitTree(store, parents[0] ?? '', parents, 'Results to reuse'));
  }
}
