// swarm-tools' record of its work: a JSON line for each cell.
import { join } from 'node:path';
import { plural } from '../../shared/format.ts';
import { fieldsOf } from '../../shared/json.ts';
import { hasCode } from '../../shared/problem.ts';
import { type Clue, RECENT_MS, unreadable } from './confidence.ts';
import { type Cell, nameIn } from './facts.ts';
import { timeOf } from './session/fields.ts';
import { chunksOf, linesOf, parseObject } from './session/json-lines.ts';

const FILE = '.hive/issues.jsonl';

interface StoredCell extends Cell {
  isSubtask: boolean;
}

/** From the first of the folders that has the file. */
export async function readHive(folders: string[], now: number): Promise<{ evidence: Clue[]; cells: Cell[] }> {
  for (const folder of folders) {
    try {
      return await readCells(join(folder, FILE), now);
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ENOTDIR')) return { evidence: [unreadable(FILE, error)], cells: [] };
    }
  }
  return { evidence: [], cells: [] };
}

async function readCells(file: string, now: number): Promise<{ evidence: Clue[]; cells: Cell[] }> {
  const cells = new Map<string, StoredCell>();
  let malformed = 0;
  for await (const line of linesOf(chunksOf(file))) {
    const text = line.toString();
    const fields = fieldsOf(parseObject(text));
    const id = nameIn(fields.id);
    if (!id) {
      if (text.trim() !== '') malformed++;
      continue;
    }
    const updatedAt = timeOf(fields.updated_at);
    cells.set(id, {
      id,
      title: nameIn(fields.title),
      status: nameIn(fields.status) ?? 'open',
      isEpic: fields.issue_type === 'epic',
      isSubtask: Boolean(fields.parent_id),
      ageMs: updatedAt === undefined ? undefined : now - updatedAt,
    });
  }
  return { evidence: evidenceOf([...cells.values()], malformed), cells: [...cells.values()] };
}

function evidenceOf(cells: StoredCell[], malformed: number): Clue[] {
  const count = (test: (cell: StoredCell) => boolean): number => cells.filter(test).length;
  const isOpen = ({ status }: Cell): boolean => status !== 'closed' && status !== 'in_progress';
  const rules: [Clue['confidence'], count: number, noun: string, rest: string][] = [
    ['high', count(({ status }) => status === 'in_progress'), 'cell', ' in progress'],
    ['medium', count((cell) => isOpen(cell) && cell.isSubtask), 'open subtask', ''],
    ['medium', count((cell) => isOpen(cell) && cell.isEpic), 'open epic', ''],
    ['medium', count(({ ageMs = Infinity }) => ageMs < RECENT_MS), 'cell', ' updated in the last hour'],
  ];
  if (rules.every(([, found]) => found === 0)) rules.push(['low', cells.length, 'cell', ', none active']);
  rules.push(['low', malformed, 'malformed line', '']);
  return rules
    .filter(([, found]) => found > 0)
    .map(([confidence, found, noun, rest]) => ({ confidence, reason: `${FILE} has ${plural(found, noun)}${rest}.` }));
}
