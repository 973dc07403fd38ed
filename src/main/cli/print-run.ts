import { reportOf } from '../../shared/run/report.ts';
import type { Run } from '../../shared/run/state.ts';
import { runDir } from '../engine/data-folder.ts';
import type { Engine } from '../engine/engine.ts';
import type { CommonOptions } from './common-options.ts';
import { runReport } from './run-text.ts';
import { print, printJson, style } from './terminal.ts';

export function printRun(engine: Engine, run: Run, { json }: CommonOptions): void {
  if (json) printJson(reportOf(run, runDir(engine.home, run.info.id)));
  else print(runReport(run, style(process.stdout)).join('\n'));
}
