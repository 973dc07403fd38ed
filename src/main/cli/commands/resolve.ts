import { resolvingTask } from '../../../shared/run/rules/added-tasks.ts';
import { send, start } from '../../client/send.ts';
import { resolutionOf } from '../../landing/apply/apply-run.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import { note } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
import type { LimitOptions } from './limits.ts';
import { budgetOf } from './limits.ts';
import { follow } from './run-to-end.ts';

export async function resolve(
  name: string,
  taskIds: string[],
  options: LimitOptions & { all?: boolean },
): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveResult(engine, name, options);
  const [wanted, budget] = [{ taskIds, all: options.all }, budgetOf(options)];
  const needed = await resolutionOf(engine, runId, wanted);
  if (needed !== 'redo') {
    const sent = await send(engine, runId, { type: 'resolve', taskIds: needed.between, budget }, { isAttached: true });
    const status = await follow(engine, options, sent);
    // The run is no worse for a resolution that failed, but this command has not done its job.
    const run = await readRun(engine, runId);
    return run.tasks.get(resolvingTask(run, needed.between).id)?.stage === 'failed' ? EXIT.failed : status;
  }
  const receipt = await start(engine, { kind: 'redo', runId, ...wanted, budget }, { isAttached: true });
  note(`A new run fits the result to your files as they are now. Apply that one, ${receipt.runId}, instead.\n`);
  return await follow(engine, options, receipt);
}
