import { reportOf } from '../../../shared/run/report.ts';
import type { Run } from '../../../shared/run/state.ts';
import { runDir } from '../../engine/data-folder.ts';
import { type Engine, openEngine } from '../../engine/engine.ts';
import { readRun } from '../../engine/read-run.ts';
import { EXIT } from '../exit-status.ts';
import { type CommonOptions, resolveRun } from '../find-run.ts';
import { runReport } from '../run-text.ts';
import { print, printJson, style } from '../terminal.ts';

export async function status(name: string, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  printRun(engine, await readRun(engine, await resolveRun(engine, name, options)), options);
  return EXIT.ok;
}

export function printRun(engine: Engine, run: Run, { json }: CommonOptions): void {
  if (json) printJson(reportOf(run, runDir(engine.home, run.info.id)));
  else print(runReport(run, style(process.stdout)).join('\n'));
}
