import type { Run } from '../../../shared/run/model/state.ts';
import type { SendReceipt } from '../../client/send.ts';
import { send } from '../../client/send.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { EXIT, exitStatusOfRun } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { reportDraft } from '../output/report-draft.ts';
import { askPerson } from './ask-person.ts';
import { attend } from './attend.ts';

type Started = Pick<SendReceipt, 'runId' | 'owner'>;

/** Stays with a run, and through each question that the person at the terminal answers. Undefined if another process did. */
export async function stayWith(engine: Engine, options: CommonOptions, receipt: Started): Promise<Run | undefined> {
  for (let ended = await attend(engine, receipt); ; ) {
    const command = await askPerson(engine, ended, options);
    if (!command) return ended;
    if (command === 'answered elsewhere') return undefined;
    // A run that is only being watched stays detached after an answer.
    ended = await attend(
      engine,
      await send(engine, receipt.runId, command, { isAttached: receipt.owner !== undefined }),
    );
  }
}

/** The same, and then reports it. Gives the exit status. */
export async function runToEnd(engine: Engine, options: CommonOptions, receipt: Started): Promise<number> {
  const ended = await stayWith(engine, options, receipt);
  if (!ended) return report(engine, options, receipt.runId);
  if (ended.info.drafting) return reportDraft(engine, ended, options);
  printRun(engine, ended, options);
  return exitStatusOfRun(ended.status);
}

/** Stays with the run if this command has set it going and is attached to it. Otherwise says where it stands. */
export function follow(engine: Engine, options: CommonOptions, receipt: SendReceipt): Promise<number> {
  return receipt.owner ? runToEnd(engine, options, receipt) : report(engine, options, receipt.runId);
}

async function report(engine: Engine, options: CommonOptions, runId: string): Promise<number> {
  printRun(engine, await readRun(engine, runId), options);
  return EXIT.ok;
}
