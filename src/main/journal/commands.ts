import type { TaskMessage } from '../../shared/run/model/events.ts';
import type { Budget } from '../../shared/spend.ts';
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

/** What another process asks of a run's owner. */
export type RunCommand =
  | { type: 'stop'; taskId?: string }
  | { type: 'retry'; taskId: string }
  /** `askedAt` tells the question that was answered from a later one of the same task. */
  | { type: 'approve'; taskId: string; approved: boolean; askedAt: number | undefined }
  | { type: 'choose'; taskId: string; candidate: number }
  | { type: 'raise'; budget: Budget }
  | { type: 'revise'; taskId: string; message: TaskMessage };

export function insertCommand(db: Db, runId: string, command: RunCommand): void {
  db.prepare('INSERT INTO commands (run_id, body) VALUES (?, ?)').run(runId, JSON.stringify(command));
}

/** The commands after the position `after`, and the position to ask from next. */
export function selectCommands(db: Db, runId: string, after: number): { commands: RunCommand[]; position: number } {
  const rows = prepared<[string, number], { number: number; body: string }>(
    db,
    'SELECT number, body FROM commands WHERE run_id = ? AND number > ? ORDER BY number',
  ).all(runId, after);
  return { commands: rows.map((row) => JSON.parse(row.body)), position: rows.at(-1)?.number ?? after };
}
