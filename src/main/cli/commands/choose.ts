import { FanfoldError } from '../../../shared/problem.ts';
import type { TaskState } from '../../../shared/run/model/state.ts';
import { chooseCandidate } from '../../owner/choose-candidate.ts';
import { findTask, readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { resolveRun } from './find-run.ts';
import { runToEnd } from './run-to-end.ts';

export async function choose(name: string, taskId: string, given: string, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const candidate = numberOf(findTask(await readRun(engine, runId), taskId), given);
  const handle = await chooseCandidate(engine, runId, { taskId, candidate });
  if (handle) return await runToEnd(engine, options, async () => handle);
  printRun(engine, await readRun(engine, runId), options);
  return EXIT.ok;
}

function numberOf({ id, candidates }: TaskState, given: string): number {
  if (!candidates || /^\d+$/.test(given)) return Number(given);
  const [only, ...others] = candidates.flatMap(({ agent }, index) => (agent === given ? index + 1 : []));
  if (only !== undefined && others.length === 0) return only;
  throw new FanfoldError('bad_input', {
    message: `${id} has ${only ? 'more than one' : 'no'} candidate by "${given}".`,
    next: `Give a number: ${candidates.map(({ agent }, index) => `${index + 1} (${agent})`).join(', ')}.`,
  });
}
