import { harmless } from '../../reading/harmless-text.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { print } from '../output/terminal.ts';
import { resolveRun } from './find-run.ts';
export async function status(name: string, options: CommonOptions & { markdown?: boolean }): Promise<number> {
  using engine = await openEngine();
  const run = await readRun(engine, await resolveRun(engine, name, options));
  if (!options.markdown) printRun(engine, run, options);
  else {
    // Loaded late, since nothing else here needs git.
    const { summaryOf } = await import('../../landing/results/summary.ts');
    print(harmless(await summaryOf(engine, run)));
  }
  return EXIT.ok;
}
