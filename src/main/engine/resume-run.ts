import { type Agent, type PublicAgent, withoutSecrets } from '../../shared/agents/agent.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { Budget } from '../../shared/plan/plan.ts';
import { FanfoldError, fromProblem } from '../../shared/problem.ts';
import { type Answer, answeredFact, answerRefusal, unapprovedRefusal } from '../../shared/run/approvals.ts';
import { chooseRefusal, chosenFacts } from '../../shared/run/contest.ts';
import { tasksToReopen } from '../../shared/run/decide.ts';
import type { RunFact, TaskMessage } from '../../shared/run/events.ts';
import { retryRefusal, tasksToRetry } from '../../shared/run/retry.ts';
import { revisedFact, reviseRefusal } from '../../shared/run/revisions.ts';
import { tokensOf } from '../../shared/run/spend.ts';
import type { Run } from '../../shared/run/state.ts';
import { loadAgents } from './config.ts';
import type { Engine } from './engine.ts';
import { refuseAgentOfRun } from './inside-run.ts';
import { driveRun, type RunBody, type RunHandle } from './owner/drive-run.ts';
import { ownedElsewhere, takeRun } from './owner/recorder.ts';
import { recover } from './owner/recover.ts';
import { runPlan } from './owner/run-plan.ts';
import { loadPlanFile } from './plan-file.ts';
import { findTask } from './read-run.ts';
import { type ScriptOptions, scriptBody } from './script/run-script.ts';
import { mergeBudget } from './start-run.ts';

export interface ResumeOptions extends ScriptOptions {
  /** Replaces the limits that it names. */
  budget?: Budget;
  fresh?: boolean;
  /** Runs only this task again, and those that were skipped for want of it. */
  retry?: string;
  /** Goes on only with this message to a task's agent, and with what waits for that task. */
  revise?: { taskId: string; message: TaskMessage };
  /** Goes on with a person's answer to an approval, and with what waits for it. */
  answer?: Answer;
  /** Goes on only with this candidate as a task's result, and with what waits for that task. */
  choose?: { taskId: string; candidate: number };
  /** No person asks for it, so the plan's file, which may have changed, is not read for agents. */
  byCoordinator?: boolean;
}

/** Goes on with a run that was interrupted, stopped or failed. Nothing that finished runs again. */
export async function resumeRun(engine: Engine, runId: string, options: ResumeOptions = {}): Promise<RunHandle> {
  await refuseAgentOfRun(engine);
  const recorder = await takeRun(engine, runId);
  if ('ownerPid' in recorder) throw ownedElsewhere(runId, recorder.ownerPid);
  try {
    await recover(engine, recorder);
    const budget = mergeBudget(recorder.run.budget, options.budget);
    const { reopened, facts } = whatToResume({ ...recorder.run, budget }, options);
    const { source } = recorder.run.info;
    const body: RunBody =
      source.kind === 'plan' ? (context) => runPlan(context, source.plan) : await scriptBody(source, options);
    const agents = await agentsToResumeWith(engine, recorder.run, options.byCoordinator);
    await recorder.record({ type: 'run.resumed', budget, agents: agents.map(withoutSecrets), reopened }, ...facts);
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

/**
 * An agent that has spent nothing in this run is taken as configured now, so that a wrong setting can be
 * mended. One that has keeps all that decides its answers, or its finished leaves would not be found.
 */
export async function agentsToResumeWith(engine: Engine, run: Run, byCoordinator = false): Promise<Agent[]> {
  const { source, project: top, agents: stored, coordinator } = run.info;
  const loaded =
    source.kind === 'plan' && source.file
      ? await loadPlanFile(source.file, { home: engine.home, top, args: asTyped(source.plan.args) }).catch(
          () => undefined,
        )
      : undefined;
  // Otherwise an edit of the file would bring in programs that no person has approved.
  const isVouchedFor = coordinator ? coordinator.planDigest === loaded?.digest : !byCoordinator;
  const planned = isVouchedFor ? loaded : undefined;
  const current = new Map((planned ?? (await loadAgents(engine.home, top))).agents.map((agent) => [agent.name, agent]));
  // Without the plan file, its own layer of settings is known only from the journal.
  const complete = source.kind === 'script' || run.info.drafting !== undefined || planned?.plan !== undefined;
  const used = new Set(
    [...run.leaves.values()].flatMap(({ agent, attempts }) =>
      attempts.some(({ spend, problem }) => tokensOf(spend) > 0 || !problem) ? [agent] : [],
    ),
  );
  const needed = new Set([...run.tasks.values()].flatMap(({ stage, agent }) => (stage === 'done' ? [] : [agent])));

  for (const was of stored) {
    const now = current.get(was.name);
    if (complete && now && !used.has(was.name)) continue;
    if (complete && now?.harness === was.harness) {
      const { bin, env, timeout_s, reserve_tokens, max_parallel, price } = now;
      current.set(was.name, { ...was, bin, env, timeout_s, reserve_tokens, max_parallel, price });
    } else {
      current.set(was.name, { ...was, env: lookUpEnv(was, now, needed.has(was.name)) });
    }
  }
  return [...current.values()];
}

/** A plan whose args have no default is valid only with them. */
function asTyped(args: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

function lookUpEnv(was: PublicAgent, now: Agent | undefined, needed: boolean): Record<string, string> {
  const values = was.env.map((name) => ({ name, value: now?.env[name] ?? process.env[name] }));
  const missing = values.flatMap(({ name, value }) => (value === undefined ? name : []));
  if (needed && missing.length > 0) {
    throw new FanfoldError('refused', {
      message: `Agent "${was.name}" needs ${missing.join(', ')}. Values of \`env\` are never stored, and no file sets them now.`,
      next: 'Put back the plan or config that set them, or export them, and resume again.',
    });
  }
  return Object.fromEntries(values.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])));
}
