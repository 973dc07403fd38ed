import { randomUUID } from 'node:crypto';
import type { SelectedFile } from '../../../shared/changes.ts';
import type { RunFact } from '../../../shared/run/model/events.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { Selection } from '../results/results.ts';

/** An apply once its tasks are known and the project's lock is held. */
export interface ApplyRequest extends Selection {
  run: Run;
  /** Only these parts of the change `from` → `to`. */
  only?: { from: string; to: string; files: SelectedFile[] };
  /** No task was named, so the working tree is to hold the run's result as it stands. */
  isWhole: boolean;
  check: boolean;
}

export function appliedFact(
  { run, tasks, only }: ApplyRequest,
  files: string[],
): Extract<RunFact, { type: 'run.applied' }> {
  return {
    type: 'run.applied',
    // The store keeps only this id, so the run's id is part of it.
    applyId: `${run.info.id}-${randomUUID()}`,
    taskIds: tasks.map(({ task }) => task.id),
    commits: only ? [] : tasks.map(({ commit }) => commit),
    files,
  };
}

export function runIdOf(applyId: string): string {
  return applyId.slice(0, applyId.indexOf('-'));
}
