import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { type Journal, openJournal } from '../journal/journal.ts';
import { withholdTokens } from '../process/environment.ts';
import { dataFolder } from './data-folder.ts';
import { tokenVariablesOf } from './forge-tokens.ts';
import { openWorkFolder } from './work-folder.ts';

/** An open data folder, which every engine function takes first. */
export interface Engine extends Disposable {
  home: string;
  /** Holds the clones and the checkouts. As a rule it is `home`. */
  work: string;
  journal: Journal;
}

export async function openEngine(folder: string = dataFolder()): Promise<Engine> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // Agents report real paths, and theirs are compared with ours.
    const home = await realpath(folder);
    withholdTokens(home, () => tokenVariablesOf(home));
    const journal = await openJournal(join(home, 'journal.db'));
    return { home, work: openWorkFolder(home), journal, [Symbol.dispose]: () => journal[Symbol.dispose]() };
  } catch (cause) {
    if (cause instanceof FanfoldError) throw cause;
    throw new FanfoldError('journal', {
      message: `Could not open the data folder ${folder}: ${messageOf(cause)}.`,
      next: 'Set FANFOLD_HOME to a folder that you may write to.',
      cause,
    });
  }
}
