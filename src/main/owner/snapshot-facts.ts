import { type RunFact, runWarning } from '../../shared/run/model/events.ts';
import type { RunInfo } from '../../shared/run/model/spec.ts';
import { listCopies } from '../git/copy.ts';
import { takeSnapshot } from '../git/snapshot.ts';
import { settleApplies } from '../landing/apply/settle.ts';
import { noteRepository } from '../project/repository/moved-project.ts';
import type { Engine } from '../storage/engine.ts';
import { lockProject, storeOf } from '../storage/project-store.ts';
import type { TaskContext } from '../tasks/context.ts';

/** Keeps a run from starting on half an apply. The caller holds the project's lock. */
export async function recoveryFacts(engine: Engine, project: string): Promise<RunFact[]> {
  const facts: RunFact[] = [];
  await settleApplies(engine, storeOf(engine, project), (message) => facts.push(runWarning(message)));
  return facts;
}

/** Takes a run's base in one repository. The caller holds that project's lock. */
export async function snapshotFacts(engine: Engine, info: RunInfo, project: string): Promise<RunFact[]> {
  const store = storeOf(engine, project);
  // First, so that a pattern that can never work is refused before anything is changed.
  const copies = await listCopies(store, info.settings.copy);
  const recovered = await recoveryFacts(engine, project);
  const { commit, warnings } = await takeSnapshot(store, { runId: info.id, base: info.settings.base });
  noteRepository(store);
  return [
    { type: 'run.snapshotted', project, commit },
    ...recovered,
    ...[...warnings, ...copies.warnings].map(runWarning),
  ];
}

/** For a run that turns out to need a base only as it goes. */
export async function takeLateSnapshot({ engine, recorder }: TaskContext, project: string): Promise<void> {
  using _lock = await lockProject(storeOf(engine, project));
  await recorder.record(...(await snapshotFacts(engine, recorder.run.info, project)));
}
