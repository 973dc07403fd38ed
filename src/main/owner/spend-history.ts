import type { RunEvent } from '../../shared/run/model/events.ts';
import type { Amount } from '../../shared/run/rules/admission.ts';
import { type ModelCost, NO_SPEND, type Spend, sumSpend, tokensOf } from '../../shared/spend.ts';
import { selectRecentEvents } from '../journal/events.ts';
import type { Engine } from '../storage/engine.ts';

const EVENTS_READ = 3000;
const SAMPLES_KEPT = 51;

/** What recent tasks in a project have cost. */
export interface SpendHistory {
  add(events: readonly RunEvent[]): void;
  /** The median of the agent's finished tasks. Zero if it has none. */
  typical(agent: string): Amount;
  /** What the CLIs said that their latest calls of each model cost. */
  costs(): ModelCost[];
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

function addSample<Sample>(samples: Map<string, Sample[]>, key: string, sample: Sample): void {
  samples.set(key, [...(samples.get(key) ?? []), sample].slice(-SAMPLES_KEPT));
}

export async function loadSpendHistory(engine: Engine, project: string): Promise<SpendHistory> {
  /** By leaf. A task that waited or was resumed has cost all of its attempts. */
  const unfinished = new Map<string, { agent: string; spend: Spend }>();
  const tasks = new Map<string, Spend[]>();
  const costs = new Map<string, ModelCost[]>();
  const history: SpendHistory = {
    add(events) {
      for (const event of events) {
        if (event.type === 'run.created') unfinished.clear();
        // Only a task's main leaf is sampled. Repairs and checks are cheap, and would pull the median down.
        if (event.type === 'leaf.requested' && event.leaf.agent && event.leaf.purpose === 'task') {
          unfinished.set(event.leaf.id, unfinished.get(event.leaf.id) ?? { agent: event.leaf.agent, spend: NO_SPEND });
        }
        if (event.type === 'attempt.reserved' && event.agent) unfinished.delete(event.leafId);
        if (event.type !== 'attempt.ended') continue;
        for (const cost of event.costs ?? []) addSample(costs, cost.model, cost);
        const leaf = unfinished.get(event.leafId);
        if (!leaf) continue;
        leaf.spend = sumSpend([leaf.spend, event.spend]);
        if (event.problem) continue;
        addSample(tasks, leaf.agent, leaf.spend);
        unfinished.delete(event.leafId);
      }
    },
    typical(agent) {
      const spends = tasks.get(agent) ?? [];
      return { tokens: Math.ceil(median(spends.map(tokensOf))), usd: median(spends.map(({ usd }) => usd)) };
    },
    costs: () => [...costs.values()].flat(),
  };
  const types: RunEvent['type'][] = ['run.created', 'leaf.requested', 'attempt.reserved', 'attempt.ended'];
  history.add(await engine.journal.read((db) => selectRecentEvents(db, project, types, EVENTS_READ)));
  return history;
}
