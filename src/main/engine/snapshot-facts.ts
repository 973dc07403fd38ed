import type { RunFact, RunInfo } from '../../shared/run/events.ts';
import { takeSnapshot } from '../git/snapshot.ts';
import type { Engine } from './engine.ts';
import { storeOf } from './project-store.ts';

/** Takes a run's base in one repository. The caller holds that project's lock. */
export async function snapshotFacts(engine: Engine, info: RunInfo, project: string): Promise<RunFact[]> {
  const { commit, warnings } = await takeSnapshot(storeOf(engine, project), {
    runId: info.id,
    base: info.settings.base,
  });
  return [
    { type: 'run.snapshotted', project, commit },
    ...warnings.map((message): RunFact => ({ type: 'run.warned', message })),
  ];
}
