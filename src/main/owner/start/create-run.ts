import { randomBytes } from 'node:crypto';
import type { Agent } from '../../../shared/agents/agent.ts';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import { refuseUnlimited } from '../../../shared/agents/describe.ts';
import type { PromptImage } from '../../../shared/agents/images.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import type { RunFact } from '../../../shared/run/model/events.ts';
import type { RunInfo, TaskSpec } from '../../../shared/run/model/spec.ts';
import type { Reuse } from '../../client/requests.ts';
import { createRun } from '../../journal/recorder.ts';
import { findFence } from '../../process/fence.ts';
import { followMove } from '../../project/repository/moved-project.ts';
import { noteVariables } from '../../project/runs/variables.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { keepImages } from '../../storage/images.ts';
import { projectsOf, withProjectLocks } from '../../storage/project-store.ts';
import { prepareReuse } from '../../tasks/prepare-reuse.ts';
import type { ReadyRun, RunBody } from '../context.ts';
import { checkConcurrency, checkPools } from '../executors.ts';
import { recoverOthers } from '../recover.ts';
import { runPlan } from '../run-plan.ts';
import { recoveryFacts, snapshotFacts } from '../snapshot-facts.ts';

/** A run that has been checked, and is not yet in the journal. */
export interface NewRun {
  info: Omit<RunInfo, 'id' | 'agents'>;
  agents: readonly Agent[];
  /** A script's run starts with none. */
  tasks: TaskSpec[];
  /** Warnings, and the proposal of a run that a person has to approve. */
  facts: RunFact[];
  reuse?: Reuse;
  images?: readonly PromptImage[];
  /** Completes a run that depends on what its snapshot holds. It runs under the project's lock. */
  onSnapshot?(runId: string, base: string): Promise<{ info: Partial<RunInfo>; tasks: TaskSpec[] }>;
  /** Default: `runPlan`. */
  body?: RunBody;
}

/** Snapshots the repository and journals the run. The run exists only once this has returned. */
export async function journalRun(
  engine: Engine,
  { agents, tasks, reuse, images = [], body = runPlan, ...run }: NewRun,
): Promise<ReadyRun> {
  const info = {
    ...run.info,
    id: randomBytes(4).toString('hex'),
    agents: agents.map(withoutSecrets),
    reuses: reuse?.runId,
  };
  const top = info.project;
  refuseUnlimited(info.settings.budget, agentsCalledBy(tasks, agents, info.settings));
  // Looks for the fence program meanwhile, so that the first task does not wait for that.
  void findFence();
  await followMove(engine, top);
  checkConcurrency(info.settings, tasks);
  await checkPools(engine.home, info, tasks);
  await recoverOthers(engine);

  // A script may have worked in other repositories too, and takes its own snapshots as it comes to them.
  const isScript = info.source.kind === 'script';
  const projects = !isScript ? [top] : reuse ? projectsOf(await readRun(engine, reuse.runId)) : [];
  // Held until the run is in the journal, so that gc never sees a snapshot without its run.
  return withProjectLocks(engine, projects, async () => {
    const facts = [...run.facts];
    if (reuse) facts.push(...(await prepareReuse(engine, info, reuse, projects, agents)));
    const hasClones = info.settings.verify !== undefined || tasks.some(({ isolation }) => isolation === 'worktree');
    const needsBase = hasClones && !facts.some(({ type }) => type === 'run.snapshotted');
    if (!isScript) facts.push(...(await (needsBase ? snapshotFacts(engine, info, top) : recoveryFacts(engine, top))));
    const snapshot = facts.find((fact) => fact.type === 'run.snapshotted');
    const late = snapshot && (await run.onSnapshot?.(info.id, snapshot.commit));
    await noteVariables(engine.home, info.id, agents);
    await keepImages(engine.home, info.id, images);
    facts.unshift({ type: 'tasks.added', tasks: late?.tasks ?? tasks });
    return { recorder: await createRun(engine.journal, { ...info, ...late?.info }, facts), agents, body };
  });
}
