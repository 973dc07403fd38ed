import type { RunEvent } from '../../../shared/run/events.ts';
import { tokensOf } from '../../../shared/run/spend.ts';
import { selectRecentEvents } from '../../journal/events.ts';
import type { Engine } from '../engine.ts';

const EVENTS_READ = 2000;
const SAMPLES_KEPT = 51;

/** What each agent's recent tasks in a project have cost. */
export interface SpendHistory {
  add(events: readonly RunEvent[]): void;
  median(agent: string): number;
}

export async function loadSpendHistory(engine: Engine, project: string): Promise<SpendHistory> {
  const agentOfLeaf = new Map<string, string>();
  const samples = new Map<string, number[]>();
  const history: SpendHistory = {
    add(events) {
      for (const event of events) {
        // Repairs and failures are cheap, and would make a whole task look so.
        if (event.type === 'leaf.requested' && event.leaf.agent && event.leaf.purpose === 'task') {
          agentOfLeaf.set(event.leaf.id, event.leaf.agent);
        }
        if (event.type !== 'attempt.ended' || event.problem) continue;
        const agent = agentOfLeaf.get(event.leafId);
        if (agent) samples.set(agent, [...(samples.get(agent) ?? []), tokensOf(event.spend)].slice(-SAMPLES_KEPT));
      }
    },
    median(agent) {
      const sorted = samples.get(agent)?.toSorted((a, b) => a - b) ?? [];
      const middle = (sorted.length - 1) / 2;
      return Math.ceil(((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2);
    },
  };
  history.add(
    await engine.journal.read((db) =>
      selectRecentEvents(db, project, ['leaf.requested', 'attempt.ended'], EVENTS_READ),
    ),
  );
  return history;
}
