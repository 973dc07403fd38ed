import type { LandingFact } from '../../shared/run/model/events.ts';
import type { Db } from './journal.ts';

export interface Intent {
  runId: string;
  /** What the repository will show once the write is complete. */
  goal: { applyId: string; state: 'applied' | 'undone' } | { branch: string; tip: string };
  facts: LandingFact[];
}

export function insertIntent(db: Db, project: string, intent: Intent): void {
  const insert = db.prepare('INSERT INTO intents (project, run_id, body) VALUES (?, ?, ?)');
  insert.run(project, intent.runId, JSON.stringify(intent));
}

export function selectIntent(db: Db, project: string): Intent | undefined {
  const body = db.prepare<[string], string>('SELECT body FROM intents WHERE project = ?').pluck().get(project);
  return body === undefined ? undefined : JSON.parse(body);
}

export function deleteIntent(db: Db, project: string): void {
  db.prepare('DELETE FROM intents WHERE project = ?').run(project);
}
