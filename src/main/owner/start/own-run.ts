// How a process becomes a run's owner: by starting one, or by taking over one that was sent a command and has no owner.

import { rmSync } from 'node:fs';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import { refuseUnlimited } from '../../../shared/agents/describe.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import { fromProblem } from '../../../shared/problem.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import { reduce } from '../../../shared/run/model/reducer.ts';
import { decide } from '../../../shared/run/rules/commands.ts';
import { sessionsAtWork } from '../../../shared/run/rules/follow-ups.ts';
import { attemptsAway } from '../../../shared/run/rules/placement.ts';
import { exhaustedRefusal } from '../../../shared/run/rules/resume.ts';
import type { Delivery, Start } from '../../client/requests.ts';
import type { Recorder } from '../../journal/recorder.ts';
import { stamp, takeRun } from '../../journal/recorder.ts';
import { credentialsOf } from '../../pool/credentials.ts';
import { poolNamed } from '../../project/agents/pools.ts';
import { settingsToResumeWith } from '../../project/runs/resume-agents.ts';
import { noteVariables } from '../../project/runs/variables.ts';
import { refuseBusySession } from '../../reading/thread.ts';
import { scriptOutputFile } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { recallAttempts } from '../away.ts';
import type { OwnerOptions, ReadyRun } from '../context.ts';
import type { RunHandle } from '../drive-run.ts';
import { driveRun } from '../drive-run.ts';
import { checkPools } from '../executors.ts';
import { recover } from '../recover.ts';
import { runPlan } from '../run-plan.ts';
import { playerFor, scriptBody } from '../script/run-script.ts';
import type { NewRun } from './create-run.ts';
import { journalRun } from './create-run.ts';
import { newRunAgain } from './start-again.ts';
import { newFollowUpRun } from './start-follow-up.ts';
import { newPlanRun } from './start-plan.ts';
import { newPlannerRun } from './start-planner.ts';
import { newPromptsRun } from './start-prompts.ts';
import { newRedoRun } from './start-redo.ts';
import { newRoundRun } from './start-round.ts';
import { newScriptRun } from './start-script.ts';

/** `done` if the command needed nothing run, and `owned_elsewhere` if the run has another owner by now. Throws a refusal. */
export async function ownRun(
  engine: Engine,
  request: Start | Delivery,
  options: OwnerOptions = {},
): Promise<RunHandle | { type: 'done' | 'owned_elsewhere'; runId: string }> {
  if (request.kind !== 'command') {
    return driveRun(engine, await journalRun(engine, await newRun(engine, request, options)));
  }
  const { runId } = request;
  const recorder = await takeRun(engine.journal, runId);
  if (!recorder) return { type: 'owned_elsewhere', runId };
  let ready: ReadyRun | undefined;
  try {
    await recover(engine, recorder);
    await recallAttempts(engine, recorder, request.command);
    ready = await carryOut(engine, recorder, request, options);
  } finally {
    if (!ready) await recorder[Symbol.asyncDispose]();
  }
  return ready ? driveRun(engine, ready) : { type: 'done', runId };
}

function newRun(engine: Engine, start: Start, options: OwnerOptions): Promise<NewRun> {
  switch (start.kind) {
    case 'plan':
      return newPlanRun(engine, start);
    case 'script':
      return newScriptRun(engine, start, options);
    case 'planner':
      return newPlannerRun(engine, start);
    case 'redo':
      return newRedoRun(engine, start);
    case 'again':
      return newRunAgain(engine, start, options);
    case 'prompts':
      return newPromptsRun(engine, start);
    case 'round':
      return newRoundRun(engine, start);
    case 'follow_up':
      return newFollowUpRun(engine, start);
  }
}

/** Records the decision. If that resumes the run, it first reads the agents and the script again, which may refuse it. */
async function carryOut(
  engine: Engine,
  recorder: Recorder,
  { command, coordinator }: Delivery,
  options: OwnerOptions,
): Promise<ReadyRun | undefined> {
  const { run } = recorder;
  const { facts, resume } = decide(run, command);
  if (!resume) return void (await recorder.record(...facts));

  const { budget, reopened, fresh } = resume;
  const { source, id } = run.info;
  const after = reduce(run, stamp([...facts, { type: 'tasks.reopened', taskIds: reopened }]));
  await refuseBusySession(engine, run, sessionsAtWork(after));
  const runsOn = command.type === 'resume' ? command.runsOn : undefined;
  const settings = { ...after.info.settings, runs_on: runsOn ?? after.info.settings.runs_on };
  const unfinished = [...after.tasks.values()].flatMap((task) => (task.stage === 'done' ? [] : task.spec));
  await checkPools(engine.home, { ...after.info, settings }, unfinished);
  for (const { pool } of attemptsAway(run)) await credentialsOf(await poolNamed(engine.home, pool));
  const body = source.kind === 'plan' ? runPlan : scriptBody(await playerFor(source.file, options), source.hash);
  const { agents, fence } = await settingsToResumeWith(
    engine,
    reduce(run, stamp(facts)),
    coordinator?.allowCommands === false,
  );
  if (budget.max_usd !== run.budget.max_usd)
    refuseUnlimited(budget, agentsCalledBy(specsOf(run), agents, run.info.settings));
  const stored = agents.map(withoutSecrets);
  const exhausted =
    facts.length === 0 && exhaustedRefusal({ ...run, budget, info: { ...run.info, agents: stored } }, reopened);
  if (exhausted) throw fromProblem(exhausted);
  // Before anyone watches, since the script will print it all again.
  rmSync(scriptOutputFile(engine.home, id), { force: true });
  await noteVariables(engine.home, id, agents, run);
  await recorder.record({ type: 'run.resumed', budget, agents: stored, reopened, fence, runsOn }, ...facts);
  return { recorder, agents, body, fresh };
}
