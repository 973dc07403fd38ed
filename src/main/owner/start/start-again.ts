import { fromProblem } from '../../../shared/problem.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import { unapprovedRefusal } from '../../../shared/run/rules/approvals.ts';
import { carriedFact, tasksToCarry } from '../../../shared/run/rules/carry.ts';
import { stillRunning } from '../../../shared/run/rules/resume.ts';
import type { AgainStart } from '../../client/requests.ts';
import { settingsToResumeWith } from '../../project/runs/resume-agents.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { readImage } from '../../storage/images.ts';
import type { OwnerOptions } from '../context.ts';
import type { NewRun } from './create-run.ts';
import { newFollowUpRun } from './start-follow-up.ts';
import { newScriptRun } from './start-script.ts';
/** For a task that failed for want of something that the person has added since the snapshot. */
export async function newRunAgain(engine: Engine, { runId }: AgainStart, options: OwnerOptions): Promise<NewRun> {
  const run = await readRun(engine, runId);
  const refusal = run.status === 'running' ? stillRunning(runId) : unapprovedRefusal(run);
  if (refusal) throw fromProblem(refusal);
  const { id: _id, agents: _agents, reuses: _reuses, approved: _approved, ...info } = run.info;
  const { source, follows, folder, args } = info;
  const { budget } = run;
  const reuse = { runId, rebase: true };
  // On other files no leaf is the same as before, so finished work is carried over instead.
  const facts = [carriedFact(run, tasksToCarry(asItStands(run).tasks.values()))];
  if (source.kind === 'script')
    return {
      ...(await newScriptRun(
        engine,
        { kind: 'script', folder, file: source.file, args, budget, reuse, runs_on: info.settings.runs_on },
        options,
      )),
      facts,
    };
  const tasks = specsOf(run).filter(({ mends }) => !mends);
  const names = new Set(tasks.flatMap(({ images = [] }) => images));
  const images = await Promise.all([...names].map((name) => readImage(engine.home, runId, name)));
  const [first] = tasks;
  if (follows && first?.kind === 'agent')
    return newFollowUpRun(engine, {
      kind: 'follow_up',
      runId: follows.runId,
      taskId: follows.taskId,
      message: first.prompt,
      images,
      budget,
    });
  const { agents, fence } = await settingsToResumeWith(engine, run);
  const settings = { ...info.settings, fence: fence.fence, writable: fence.writable, budget };
  return { info: { ...info, settings }, agents, tasks, facts, images, reuse };
}
