// Commands that wait for a run's owner. It writes the receipt on the row, in the transaction that records its decision.

import type { Problem } from '../../shared/problem.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

export interface CommandReceipt {
  /** Why the command was refused, if it was. */
  problem?: Problem;
}

/** Gives the row's number. */
export function insertCommand(db: Db, runId: string, command: RunCommand): number {
  const insert = db.prepare('INSERT INTO commands (run_id, body) VALUES (?, ?)');
  return Number(insert.run(runId, JSON.stringify(command)).lastInsertRowid);
}

/** Oldest first. */
export function selectOpenCommands(db: Db, runId: string): { number: number; command: RunCommand }[] {
  return prepared<[string], { number: number; body: string }>(
    db,
    'SELECT number, body FROM commands WHERE run_id = ? AND receipt IS NULL ORDER BY number',
  )
    .all(runId)
    .map(({ number, body }) => ({ number, command: JSON.parse(body) }));
}

export function writeReceipt(db: Db, number: number, receipt: CommandReceipt): void {
  db.prepare('UPDATE commands SET receipt = ? WHERE number = ?').run(JSON.stringify(receipt), number);
}

export function selectReceipt(db: Db, number: number): CommandReceipt | undefined {
  const text = prepared<[number], string>(db, 'SELECT receipt FROM commands WHERE number = ?').pluck().get(number);
  return text ? JSON.parse(text) : undefined;
}

export function deleteCommand(db: Db, number: number): void {
  db.prepare('DELETE FROM commands WHERE number = ?').run(number);
}
