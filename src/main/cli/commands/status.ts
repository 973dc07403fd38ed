import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { resolveRun } from './find-run.ts';

export async function status(name: string, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  printRun(engine, await readRun(engine, await resolveRun(engine, name, options)), options);
  return EXIT.ok;
}
