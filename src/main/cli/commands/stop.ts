import { openEngine } from '../../engine/engine.ts';
import { stopRun } from '../../engine/stop-run.ts';
import { EXIT } from '../exit-status.ts';
import { type CommonOptions, resolveRun } from '../find-run.ts';
import { printRun } from './status.ts';

export async function stop(name: string, taskId: string | undefined, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  printRun(engine, await stopRun(engine, await resolveRun(engine, name, options), taskId), options);
  return EXIT.ok;
}
