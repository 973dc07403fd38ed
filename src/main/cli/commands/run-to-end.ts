import { resumeRun } from '../../owner/resume-run.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { EXIT, exitStatusOfRun } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { reportDraft } from '../output/report-draft.ts';
import { askPerson } from './ask-person.ts';
import { attend } from './attend.ts';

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
