import { checkOutFile } from '../../project/planner/write-draft.ts';
import { saveAsPlan } from '../../project/plans/plan-of-run.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { print, printJson } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
export async function save(name: string, options: CommonOptions & { out?: string }): Promise<number> {
  const out = options.out === undefined ? undefined : await checkOutFile(options.out);
  using engine = await openEngine();
  const run = await readRun(engine, await resolveResult(engine, name, options));
  const file = await saveAsPlan(engine.home, run, out);
  if (options.json) printJson({ run_id: run.info.id, file });
  else print(harmless(`Wrote ${file}`));
  return EXIT.ok;
}
