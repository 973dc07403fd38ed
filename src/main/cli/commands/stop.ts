import { stopRun } from '../../owner/stop-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { resolveRun } from './find-run.ts';

export async function stop(name: string, taskId: string | undefined, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  printRun(engine, await stopRun(engine, await resolveRun(engine, name, options), taskId), options);
  return EXIT.ok;
}
