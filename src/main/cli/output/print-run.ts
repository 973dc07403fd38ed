import type { Run } from '../../../shared/run/model/state.ts';
import { reportOf } from '../../../shared/run/views/report.ts';
import { runDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import type { CommonOptions } from './options.ts';
import { runReport } from './run-text.ts';
import { print, printJson, style } from './terminal.ts';

export function printRun(engine: Engine, run: Run, { json }: CommonOptions): void {
  if (json) printJson(reportOf(run, runDir(engine.home, run.info.id)));
  else print(runReport(run, style(process.stdout)).join('\n'));
}
