import { FanfoldError, type Problem, toProblem } from '../../../shared/problem.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { reportOf } from '../../../shared/run/views/report.ts';
import { type SendReceipt, send } from '../../client/send.ts';
import { hasNewerPlan } from '../../project/edits/prepare-update.ts';
import { locateFolder } from '../../project/repository/project.ts';
import { listRuns, readRun } from '../../reading/read-run.ts';
import { runDir } from '../../storage/data-folder.ts';
import { type Engine, openEngine } from '../../storage/engine.ts';
import { EXIT, exitStatusOfRun } from '../output/exit-status.ts';
import { runReport } from '../output/run-text.ts';
import { noteProblem, print, printJson, style, warn } from '../output/terminal.ts';
import { attend } from './attend.ts';
import { projectWithRuns, resolveRun } from './find-run.ts';
import { budgetOf, type LimitOptions } from './limits.ts';
import { consentTo } from './pool-consent.ts';
import { follow } from './run-to-end.ts';

interface ResumeOptions extends LimitOptions {
  fresh?: boolean;
  carry?: boolean;
  detach?: boolean;
  all?: boolean;
  on?: string;
}

export async function resume(name: string | undefined, options: ResumeOptions): Promise<number> {
  if ((name === undefined) !== Boolean(options.all)) {
    throw new FanfoldError('bad_input', {
      message: options.all ? '--all takes no run.' : "missing required argument 'RUN'",
      next: 'Name one run, or give --all for each interrupted run of this repository.',
    });
  }
  using engine = await openEngine();
  if (name === undefined) return await resumeAll(engine, options);
  return await follow(engine, options, await sendResume(engine, await resolveRun(engine, name, options), options));
}

async function sendResume(engine: Engine, runId: string, options: ResumeOptions): Promise<SendReceipt> {
  const run = await readRun(engine, runId);
  if (await hasNewerPlan(engine.home, run))
    warn(
      `${run.info.source.file} has changed, and a resume goes on with the tasks as they were. To follow the file: fanfold update ${runId}`,
    );
  await consentTo(engine, options.on, run.info.project);
  const command = {
    type: 'resume',
    runsOn: options.on,
    budget: budgetOf(options),
    fresh: options.fresh,
    carry: options.carry,
  } as const;
  return send(engine, runId, command, { isAttached: !options.detach });
}

/** They run side by side. One that cannot be resumed does not hold up the others. */
async function resumeAll(engine: Engine, options: ResumeOptions): Promise<number> {
  const project = (await projectWithRuns(engine, options)) ?? (await locateFolder('.')).top;
  const interrupted = (await listRuns(engine, { project, limit: -1 })).filter(({ status }) => status === 'interrupted');
  const [receipts, refusals] = [[] as SendReceipt[], new Map<string, Problem>()];
  for (const { id } of interrupted.toReversed()) {
    await sendResume(engine, id, options).then(
      (receipt) => receipts.push(receipt),
      (error) => refusals.set(id, toProblem(error)),
    );
  }
  for (const [id, problem] of refusals)
    noteProblem({ ...problem, message: `Run ${id} was not resumed. ${problem.message}` });

  const outcomeOf = (receipt: SendReceipt): Promise<Run> =>
    options.detach ? readRun(engine, receipt.runId) : attend(engine, receipt, receipts.length > 1);
  const runs = await Promise.all(receipts.map(outcomeOf));
  if (options.json) {
    const reports = runs.map((run) => reportOf(run, runDir(engine.home, run.info.id)));
    printJson([...reports, ...[...refusals].map(([run_id, error]) => ({ run_id, status: 'interrupted', error }))]);
  } else if (interrupted.length === 0) print('No run of this repository is interrupted.');
  else print(...runs.map((run) => `${runReport(run, style(process.stdout)).join('\n')}\n`));

  const statuses = options.detach ? [] : runs.map(({ status }) => exitStatusOfRun(status));
  if (refusals.size > 0) statuses.push(EXIT.failed);
  return [EXIT.interrupted, EXIT.failed, EXIT.waiting].find((status) => statuses.includes(status)) ?? EXIT.ok;
}
