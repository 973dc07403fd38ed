import { basename, extname } from 'node:path';
import type { Plan } from '../../../shared/plan/plan.ts';
import { settingsOf } from '../../../shared/plan/plan.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { RunFact } from '../../../shared/run/model/events.ts';
import { listNames } from '../../../shared/text.ts';
import type { PlanStart } from '../../client/requests.ts';
import { admit } from '../../project/chat/guards.ts';
import { loadPlanFile } from '../../project/plans/plan-file.ts';
import { invalidPlan } from '../../project/plans/plan-problems.ts';
import { locateProject } from '../../project/repository/project.ts';
import { agentsToReuseWith } from '../../project/runs/reusable.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import type { NewRun } from './create-run.ts';

/** Reads and checks a plan's file. */
export async function newPlanRun(engine: Engine, start: PlanStart): Promise<NewRun> {
  const { top, folder } = await locateProject(start.folder);
  const { file, args, maxTasks, coordinator, reuse } = start;
  const loaded = await loadPlanFile(file, {
    home: engine.home,
    top,
    args,
    maxTasks,
    maxTokens: start.budget?.max_tokens,
  });
  const { plan, problems } = loaded;
  if (!plan) throw invalidPlan(file, problems);
  const agents = reuse ? agentsToReuseWith(await readRun(engine, reuse.runId), loaded.agents) : loaded.agents;

  const info: NewRun['info'] = {
    name: plan.name ?? basename(file, extname(file)),
    project: top,
    folder,
    source: { kind: 'plan', file },
    args: plan.args,
    settings: settingsOf(plan, start),
    contextLimit: plan.context_limit,
    written: { budget: plan.budget, concurrency: plan.concurrency, runs_on: plan.runs_on, args: args ?? {}, maxTasks },
    approved: start.approve?.map((id) => checkApproval(plan, id)),
  };
  const facts = problems.map(({ message, task }): RunFact => ({ type: 'run.warned', message, taskId: task }));
  if (coordinator) {
    info.coordinator = { goal: coordinator.goal ?? info.name, planDigest: loaded.digest };
    facts.push(...(await admit(engine.home, info, { ...loaded, plan, file }, coordinator)));
  }
  return { info, agents, tasks: plan.tasks, facts, reuse };
}

function checkApproval({ tasks }: Plan, id: string): string {
  const approvals = tasks.flatMap((task) => (task.kind === 'approval' ? task.id : []));
  if (approvals.includes(id)) return id;
  throw new FanfoldError('bad_input', {
    message: `The plan has no approval "${id}".`,
    next: approvals.length > 0 ? `Its approvals are: ${listNames(approvals)}.` : 'Leave out --approve.',
  });
}
