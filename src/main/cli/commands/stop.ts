import { stopRun } from '../../engine/control/stop-run.ts';
import { openEngine } from '../../engine/engine.ts';
import type { CommonOptions } from '../common-options.ts';
import { EXIT } from '../exit-status.ts';
import { resolveRun } from '../find-run.ts';
import { printRun } from '../print-run.ts';

export async function stop(name: string, taskId: string | undefined, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  printRun(engine, await stopRun(engine, await resolveRun(engine, name, options), taskId), options);
  return EXIT.ok;
}
