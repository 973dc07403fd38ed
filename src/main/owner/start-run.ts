import { randomBytes } from 'node:crypto';
import { basename, extname, resolve } from 'node:path';
import { type Agent, withoutSecrets } from '../../shared/agents/agent.ts';
import { refuseUnlimited } from '../../shared/agents/describe.ts';
import type { Plan, RunSettings, Task } from '../../shared/plan/plan.ts';
import { agentsCalledBy } from '../../shared/plan/reviewers.ts';
import type { RunFact, RunInfo, TaskInfo } from '../../shared/run/model/events.ts';
import { mergeBudget } from '../../shared/run/rules/budget.ts';
import type { Budget } from '../../shared/spend.ts';
import { refuseAgentOfRun } from '../client/inside-run.ts';
import { createRun } from '../journal/recorder.ts';
import { findFence } from '../process/fence.ts';
import { admit, type Coordinator } from '../project/chat/guards.ts';
import { loadPlanFile } from '../project/plans/plan-file.ts';
import { invalidPlan } from '../project/plans/plan-problems.ts';
import { followMove } from '../project/repository/moved-project.ts';
import { locateProject } from '../project/repository/project.ts';
import { readRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { lockProject, storeOf } from '../storage/project-store.ts';
import { agentsToReuseWith, inheritFacts, type Reuse } from '../tasks/inherit.ts';
import { driveRun, type RunHandle } from './drive-run.ts';
import { recoverAbandoned } from './recover.ts';
import { runPlan } from './run-plan.ts';
import { recoveryFacts, snapshotFacts } from './snapshot-facts.ts';

/** What the person who starts a run may set over the plan's own values. */
interface RunOverrides {
  budget?: Budget;
  concurrency?: number;
}

export interface PlanRunOptions extends RunOverrides {
  folder: string;
  file: string;
  args?: Record<string, string>;
  maxTasks?: number;
  reuse?: Reuse;
  /** Present if an agent in a chat asks for the run, which puts it under that one's guards. */
  coordinator?: Coordinator;
}

/** Checks the plan, snapshots the repository and starts. If it throws, nothing has run and no run exists. */
export async function startPlanRun(engine: Engine, options: PlanRunOptions): Promise<RunHandle> {
  const { top, folder } = await locateProject(options.folder);
  const file = resolve(options.file);
  const { args, maxTasks, coordinator, reuse } = options;
  const loaded = await loadPlanFile(file, {
    home: engine.home,
    top,
    args,
    maxTasks,
    maxTokens: options.budget?.max_tokens,
  });
  const { plan, problems } = loaded;
  if (!plan) throw invalidPlan(file, problems);
  const agents = reuse ? agentsToReuseWith(await readRun(engine, reuse.runId), loaded.agents) : loaded.agents;

  const info: RunInfo = {
    id: newRunId(),
    name: plan.name ?? basename(file, extname(file)),
    project: top,
    folder,
    source: { kind: 'plan', file, plan },
    settings: settingsOf(plan, options),
    agents: agents.map(withoutSecrets),
    reuses: reuse?.runId,
  };
  const warnings = problems.map(({ message, task }): RunFact => ({ type: 'run.warned', message, taskId: task }));
  if (coordinator) {
    info.coordinator = { goal: coordinator.goal ?? info.name, planDigest: loaded.digest };
    warnings.push(...(await admit(engine.home, info, { ...loaded, plan, file }, coordinator)));
  }
  return launchPlan(engine, { info, plan, agents, warnings, reuse });
}

interface Launch {
  info: RunInfo;
  plan: Plan;
  agents: readonly Agent[];
  warnings: RunFact[];
  reuse?: Reuse;
}

/** Journals a run of a checked plan, and starts it. */
export async function launchPlan(engine: Engine, { info, plan, agents, warnings, reuse }: Launch): Promise<RunHandle> {
  const top = info.project;
  refuseUnlimited(info.settings.budget, agentsCalledBy(plan, agents));
  const facts: RunFact[] = [{ type: 'tasks.added', tasks: plan.tasks.map(taskInfoOf) }, ...warnings];
  await refuseAgentOfRun(engine);
  // Tried while the snapshot is taken.
  void findFence();
  await followMove(engine, top);
  await recoverAbandoned(engine);
  // Held until the run is in the journal, so that gc never sees a snapshot without its run.
  using _lock = await lockProject(storeOf(engine, top));
  if (reuse) facts.push(...(await inheritFacts(engine, info, reuse, [top])));
  const needsBase =
    plan.tasks.some((task) => task.isolation === 'worktree') && !facts.some(({ type }) => type === 'run.snapshotted');
  facts.push(...(await (needsBase ? snapshotFacts(engine, info, top) : recoveryFacts(engine, top))));
  const recorder = await createRun(engine, info, facts);
  return driveRun(engine, recorder, { agents, fresh: false }, (context) => runPlan(context, plan));
}

export function newRunId(): string {
  return randomBytes(4).toString('hex');
}

function settingsOf(plan: Plan, over: RunOverrides): RunSettings {
  const { budget, concurrency, on_rate_limit, base, setup, setup_inputs, copy, fence, writable } = plan;
  return {
    budget: mergeBudget(budget, over.budget),
    concurrency: over.concurrency ?? concurrency,
    on_rate_limit,
    base,
    setup,
    setup_inputs,
    copy,
    fence,
    writable,
  };
}

function taskInfoOf(task: Task): TaskInfo {
  const { id, role, depends_on: dependsOn, isolation, required } = task;
  const common = { id, role, dependsOn, isolation, required, ...(task.for_each && { forEach: true as const }) };
  if (task.kind === 'approval') return { ...common, approval: true };
  return { ...common, agent: task.kind === 'agent' ? task.agent : undefined };
}
