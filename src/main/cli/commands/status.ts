import { openEngine } from '../../engine/engine.ts';
import { readRun } from '../../engine/read/read-run.ts';
import type { CommonOptions } from '../common-options.ts';
import { EXIT } from '../exit-status.ts';
import { resolveRun } from '../find-run.ts';
import { printRun } from '../print-run.ts';

export async function status(name: string, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  printRun(engine, await readRun(engine, await resolveRun(engine, name, options)), options);
  return EXIT.ok;
}
