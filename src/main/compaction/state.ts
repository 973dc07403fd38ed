// What the journal and the hive say about a project's work, independently of the chat.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Confidence } from '../../shared/compaction.ts';
import { type Clue, highest, unreadable } from './confidence.ts';
import type { Cell, RunFacts } from './facts.ts';
import { readHive } from './hive-state.ts';
import type { JournalQuery } from './journal-state.ts';

export interface State {
  confidence: Confidence;
  reasons: string[];
  /** Those of the reasons that say that a source could not be read. */
  unread: string[];
  runs: RunFacts[];
  cells: Cell[];
}

/**
 * `project` is the top folder of the repository or, outside one, `folder`. It is found without git, which may not be on
 * the host's PATH and would double the hook's time.
 */
export function placeOf(dir: string): { project: string; folder: string } {
  const folder = existsSync(dir) ? realpathSync.native(dir) : resolve(dir);
  for (let project = folder; ; project = dirname(project)) {
    if (existsSync(join(project, '.git'))) return { project, folder };
    if (dirname(project) === project) return { project: folder, folder };
  }
}

export async function readState(folder: string, query: JournalQuery): Promise<State> {
  const journal = await journalState(query);
  const hive = await readHive([...new Set([folder, query.project])], query.now);
  const evidence = [...journal.evidence, ...hive.evidence];
  return {
    confidence: highest(evidence.map(({ confidence }) => confidence)),
    reasons: evidence.map(({ reason }) => reason),
    unread: evidence.flatMap(({ reason, isUnread }) => (isUnread ? reason : [])),
    runs: journal.runs,
    cells: hive.cells,
  };
}

async function journalState(query: JournalQuery): Promise<{ evidence: Clue[]; runs: RunFacts[] }> {
  if (!existsSync(query.file)) return { evidence: [], runs: [] };
  try {
    return (await import('./journal-state.ts')).readJournal(query);
  } catch (error) {
    return { evidence: [unreadable('the journal', error)], runs: [] };
  }
}
