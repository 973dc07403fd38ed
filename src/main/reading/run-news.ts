import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEvent } from '../../shared/run/model/events.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { selectEventsOfTypes, selectLastPosition } from '../journal/events.ts';
import { selectUnsettled } from '../journal/leases.ts';
import type { Engine } from '../storage/engine.ts';
import { readRun } from './read-run.ts';

const POLL_MS = 1000;

export interface RunNews {
  run: Run;
  /** Absent if the run has lost its owner. */
  event?: RunEvent;
}

/** What happens from now on to any run, whoever owns it. A stop or a rejected run is no news: somebody asked for it. */
export async function* runNews(engine: Engine): AsyncGenerator<RunNews> {
  let after = await engine.journal.read(selectLastPosition);
  let owned = new Set<string>();
  for (;;) {
    const { events, position, leases } = await engine.journal.read((db) => ({
      events: selectEventsOfTypes(db, ['run.ended', 'agent.held', 'task.waiting', 'run.proposed', 'graph.held'], after),
      position: selectLastPosition(db),
      leases: selectUnsettled(db),
    }));
    after = position;
    const alive = new Set(leases.flatMap(({ runId, owner }) => (owner === 'alive' ? runId : [])));
    const ended = new Set(events.flatMap(({ runId, event }) => (event.type === 'run.ended' ? runId : [])));
    for (const { runId, event } of events) {
      if (event.type === 'run.ended' && event.outcome !== 'completed' && event.outcome !== 'failed') continue;
      const run = await readRun(engine, runId);
      const isResumed = event.type === 'run.ended' && run.status === 'running';
      if (!isResumed && run.proposal?.approved !== false) yield { run, event };
    }
    for (const { runId, owner } of leases) {
      if (owner !== 'dead' || !owned.has(runId) || ended.has(runId)) continue;
      const run = await readRun(engine, runId);
      if (run.status === 'interrupted') yield { run };
    }
    owned = alive;
    await sleep(POLL_MS, undefined, { ref: false });
  }
}
