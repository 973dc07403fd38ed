import { resumeRun } from '../engine/control/resume-run.ts';
import type { Engine } from '../engine/engine.ts';
import { readRun } from '../engine/read/read-run.ts';
import { askPerson } from './ask-person.ts';
import { attend } from './attend.ts';
import type { CommonOptions } from './common-options.ts';
import { EXIT, exitStatusOfRun } from './exit-status.ts';
import { printRun } from './print-run.ts';
import { reportDraft } from './report-draft.ts';

/** Stays with a run, and through each question that the person at the terminal answers. Gives the exit status. */
export async function runToEnd(
  engine: Engine,
  options: CommonOptions,
  start: Parameters<typeof attend>[1],
): Promise<number> {
  let ended = await attend(engine, start);
  for (;;) {
    const { id } = ended.info;
    const reply = await askPerson(engine, ended, options);
    if (!reply) break;
    if (reply === 'answered elsewhere') {
      printRun(engine, await readRun(engine, id), options);
      return EXIT.ok;
    }
    ended = await attend(engine, (onOutput) => resumeRun(engine, id, { ...reply, onOutput }));
  }
  if (ended.info.drafting) return reportDraft(engine, ended, options);
  printRun(engine, ended, options);
  return exitStatusOfRun(ended.status);
}
