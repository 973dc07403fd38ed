import { withoutSecrets } from '../../shared/agents/agent.ts';
import { refuseUnlimited } from '../../shared/agents/describe.ts';
import { fromProblem } from '../../shared/problem.ts';
import type { RunFact, TaskMessage } from '../../shared/run/model/events.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { agentsOfRun } from '../../shared/run/rules/agents.ts';
import {
  type ApprovalAnswer,
  answeredFact,
  answerRefusal,
  unapprovedRefusal,
} from '../../shared/run/rules/approvals.ts';
import { mergeBudget } from '../../shared/run/rules/budget.ts';
import { chooseRefusal, chosenFacts } from '../../shared/run/rules/contest.ts';
import { exhaustedRefusal } from '../../shared/run/rules/resume.ts';
import { retryRefusal, tasksToRetry } from '../../shared/run/rules/retry.ts';
import { revisedFact, reviseRefusal } from '../../shared/run/rules/revisions.ts';
import { tasksToReopen } from '../../shared/run/rules/schedule.ts';
import type { Budget } from '../../shared/spend.ts';
import { refuseTaskOfRun } from '../client/inside-run.ts';
import { ownedElsewhere, takeRun } from '../journal/recorder.ts';
import { settingsToResumeWith } from '../project/runs/resume-agents.ts';
import { findTask } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { driveRun, type RunBody, type RunHandle } from './drive-run.ts';
import { recover } from './recover.ts';
import { runPlan } from './run-plan.ts';
import { type ScriptOptions, scriptBody } from './script/run-script.ts';

export interface ResumeOptions extends ScriptOptions {
  /** Replaces the limits that it names. */
  budget?: Budget;
  fresh?: boolean;
  /** Runs only this task again, and those that were skipped for want of it. */
  retry?: string;
  /** Goes on only with this message to a task's agent, and with what waits for that task. */
  revise?: { taskId: string; message: TaskMessage };
  /** Goes on with a person's answer to an approval, and with what waits for it. */
  answer?: ApprovalAnswer;
  /** Goes on only with this candidate as a task's result, and with what waits for that task. */
  choose?: { taskId: string; candidate: number };
  /** No person asks for it, so the plan's file, which may have changed, is not read for agents. */
  byCoordinator?: boolean;
}

/** Goes on with a run that was interrupted, stopped or failed. Nothing that finished runs again. */
export async function resumeRun(engine: Engine, runId: string, options: ResumeOptions = {}): Promise<RunHandle> {
  await refuseTaskOfRun(engine, 'resume a run');
  const recorder = await takeRun(engine, runId);
  if ('ownerPid' in recorder) throw ownedElsewhere(runId, recorder.ownerPid);
  try {
    await recover(engine, recorder);
    const budget = mergeBudget(recorder.run.budget, options.budget);
    const { reopened, facts } = whatToResume({ ...recorder.run, budget }, options);
    const { source } = recorder.run.info;
    const body: RunBody =
      source.kind === 'plan' ? (context) => runPlan(context, source.plan) : await scriptBody(source, options);
    const { agents, fence } = await settingsToResumeWith(engine, recorder.run, options.byCoordinator);
    if (options.budget?.max_usd !== undefined) refuseUnlimited(budget, agentsOfRun(recorder.run, agents));
    const resumed = { ...recorder.run, budget, info: { ...recorder.run.info, agents: agents.map(withoutSecrets) } };
    const exhausted = facts.length === 0 && exhaustedRefusal(resumed, reopened);
    if (exhausted) throw fromProblem(exhausted);
    await recorder.record({ type: 'run.resumed', budget, agents: resumed.info.agents, reopened, fence }, ...facts);
    return driveRun(engine, recorder, { agents, fresh: options.fresh ?? false }, body);
  } catch (error) {
    await recorder[Symbol.asyncDispose]();
    throw error;
  }
}

function whatToResume(
  run: Run,
  { retry, revise, answer, choose }: ResumeOptions,
): { reopened: string[]; facts: RunFact[] } {
  const unanswered = answer ? answerRefusal(run, answer) : unapprovedRefusal(run);
  if (unanswered) throw fromProblem(unanswered);
  if (answer) {
    const goesOnWhole = answer.taskId === undefined || run.status === 'interrupted';
    return { reopened: goesOnWhole ? tasksToReopen(run) : [], facts: [answeredFact(answer)] };
  }
  if (choose) {
    const task = findTask(run, choose.taskId);
    const refusal = chooseRefusal(run, task, choose.candidate);
    if (refusal) throw fromProblem(refusal);
    return { reopened: [], facts: chosenFacts(run, task, choose.candidate) };
  }
  const taskId = revise?.taskId ?? retry;
  if (taskId === undefined) return { reopened: tasksToReopen(run), facts: [] };
  const refusal = (revise ? reviseRefusal : retryRefusal)(run, findTask(run, taskId));
  if (refusal) throw fromProblem(refusal);
  if (revise) return { reopened: [], facts: [revisedFact(run, taskId, revise.message)] };
  return { reopened: tasksToRetry(run, [taskId]), facts: [] };
}
