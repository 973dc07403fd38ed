// The start of a run that reuses an earlier one.
import type { Agent } from '../../shared/agents/agent.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { type RunFact, type RunInfo, runWarning } from '../../shared/run/model/events.ts';
import { leavesOf } from '../../shared/run/model/select.ts';
import type { Leaf, Run, TaskState } from '../../shared/run/model/state.ts';
import { finishedAttempt, sessionSpend } from '../../shared/run/rules/past-attempts.ts';
import { lacksNetwork } from '../../shared/run/rules/revisions.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { listCopies } from '../git/copy.ts';
import { shareSnapshot } from '../git/snapshot.ts';
import { pin, runRefs, type Store } from '../git/store.ts';
import { commitTree } from '../git/trees.ts';
import { readRun } from '../reading/read-run.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { hashOf } from '../storage/hash.ts';
import { storeOf } from '../storage/project-store.ts';
import {
  askedOf,
  type Guidance,
  type Inheritance,
  type Offer,
  offeredTranscript,
  readInheritance,
  shareTranscript,
  writeInheritance,
} from './inheritance.ts';
import { agentIdentity, knownAs } from './leaf-request.ts';

/** Few enough for one command line. */
const PARENTS_AT_ONCE = 500;

export interface Reuse {
  runId: string;
  /** Start from the working tree as it is now, not from that run's base. */
  rebase?: boolean;
}

/** Throws unless a run in the repository `project` can reuse `earlier`. */
export function checkReusable(earlier: Run, project: string): void {
  const { id } = earlier.info;
  if (earlier.info.project !== project) {
    throw new FanfoldError('bad_input', {
      message: `Run ${id} is of another repository, ${earlier.info.project}.`,
      next: '`fanfold runs` lists the runs of this one.',
    });
  }
  if (earlier.status === 'running') {
    throw new FanfoldError('refused', {
      message: `Run ${id} is still running, so what it has under way would be paid for twice.`,
      next: `Wait for it, or end it with \`fanfold stop ${id}\`.`,
    });
  }
}

/** An agent that differs from the earlier run's only in its network is the same agent, and keeps its finished work. */
export function agentsToReuseWith({ info }: Run, agents: readonly Agent[]): Agent[] {
  const apartFromNetwork = (agent: Omit<Agent, 'env'>): string =>
    hashOf(agentIdentity({ ...agent, network: undefined, identity: undefined }));
  return agents.map((now) => {
    const was = info.agents.find(({ name }) => name === now.name);
    return was && apartFromNetwork(was) === apartFromNetwork(now) ? knownAs(was, now) : now;
  });
}

/** What lacked the network, and may use it now, is not worth taking over. */
export function gainsNetwork(
  earlier: Run,
  task: TaskState | undefined,
  agents: readonly Omit<Agent, 'env'>[],
): boolean {
  return (
    task !== undefined &&
    lacksNetwork(earlier, task) &&
    agents.some(({ name, network }) => name === task.agent && network)
  );
}

/**
 * Hands the earlier run's finished leaves to the run `info`, and unless it is to `rebase`, its bases too.
 * The caller holds the locks of `projects`, the repositories that the new run may work in.
 */
export async function inheritFacts(
  engine: Engine,
  info: RunInfo,
  { runId, rebase }: Reuse,
  projects: readonly string[],
): Promise<RunFact[]> {
  const earlier = await readRun(engine, runId);
  checkReusable(earlier, info.project);
  const { offers } = await bequeath(engine, earlier, info);
  // A plan that names another `base` asks for other files.
  const keepsBases = !rebase && earlier.info.settings.base === info.settings.base;
  const facts: RunFact[] = [];
  for (const [project, commit] of earlier.bases) {
    if (!projects.includes(project)) continue;
    const store = storeOf(engine, project);
    const commits = offers.flatMap((offer) => (offer.leaf.start?.project === project ? commitsOf(offer) : []));
    await keep(store, info.id, [...new Set(commits)]);
    if (!keepsBases) continue;
    await shareSnapshot(store, { runId: info.id, from: runId, commit });
    facts.push({ type: 'run.snapshotted', project, commit });
    for (const message of (await listCopies(store, info.settings.copy)).warnings) facts.push(runWarning(message));
  }
  if (keepsBases && earlier.applies.some(({ undone, branch }) => !undone && !branch)) {
    const message = `Run ${runId} has been applied, and this run starts from the files before that. Undo that apply before you apply this run, or what runs again may conflict with it.`;
    facts.push(runWarning(message));
  }
  return facts;
}

async function bequeath({ home }: Engine, earlier: Run, { id: heirId, agents }: RunInfo): Promise<Inheritance> {
  const { id, reuses } = earlier.info;
  // A run that did not get to its end has yet to take over some of what it was offered.
  const unclaimed = reuses && earlier.status !== 'completed' ? await readInheritance(home, id) : undefined;
  const own = [...earlier.leaves.values()]
    .filter(({ taskId }) => !gainsNetwork(earlier, earlier.tasks.get(taskId), agents))
    .flatMap((leaf) => offerOf(earlier, leaf) ?? []);
  const older = (unclaimed?.offers ?? []).filter(({ leaf }) => !finishedAttempt(earlier.leaves.get(leaf.id)));
  for (const [offers, fileOf] of [
    [own, transcriptFile],
    [older, offeredTranscript],
  ] as const) {
    for (const { leaf } of offers) {
      await shareTranscript(fileOf(home, id, leaf.id), offeredTranscript(home, heirId, leaf.id));
    }
  }
  const guidance = [...earlier.tasks.values()].flatMap((task) => guidanceOf(earlier, task) ?? []);
  const inheritance = { offers: [...own, ...older], guidance: [...guidance, ...(unclaimed?.guidance ?? [])] };
  await writeInheritance(home, heirId, inheritance);
  return inheritance;
}

function offerOf(run: Run, leaf: Leaf): Offer | undefined {
  const last = finishedAttempt(leaf);
  if (!last) return undefined;
  const { attempts, verdict, lapsed, requestedAt: _at, wait: _wait, reused: _reused, ...info } = leaf;
  return {
    leaf: info,
    attempts: attempts.map((attempt) => {
      const { agent, sessionId, workspace, text, problem } = attempt;
      return { agent, sessionId, workspace, problem, text: attempt === last ? text : undefined };
    }),
    commit: last.change?.commit,
    kept: last.change?.kept,
    sessionSpend: last.sessionId ? sessionSpend(run, last.sessionId) : NO_SPEND,
    verdict,
    lapsed,
  };
}

function guidanceOf(run: Run, task: TaskState): Guidance | undefined {
  const { messages, candidates, choice } = task;
  if (messages.length === 0 && choice?.by !== 'person') return undefined;
  const leaves = leavesOf(run, task);
  const firstLeafIds =
    candidates?.map(({ leafId }) => leafId) ?? leaves.slice(-1).map(({ origin, id }) => origin ?? id);
  const leafIds = leaves.flatMap(({ origin, id }) => (firstLeafIds.includes(origin ?? id) ? id : []));
  return { firstLeafIds, leafIds, asked: askedOf(run, task), messages, candidates, choice };
}

function commitsOf({ commit, kept }: Offer): string[] {
  return [commit, kept?.ignored, kept?.git?.dir, kept?.git?.left?.files].filter((id) => id !== undefined);
}

/** A pin for each would wait for the disk each time, so they become the parents of a few commits that are pinned. */
async function keep(store: Store, runId: string, commits: string[]): Promise<void> {
  for (let at = 0; at < commits.length; at += PARENTS_AT_ONCE) {
    const parents = commits.slice(at, at + PARENTS_AT_ONCE);
    await pin(store, runRefs(runId), await commitTree(store, parents[0] ?? '', parents, 'Results to reuse'));
  }
}
