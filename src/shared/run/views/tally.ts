import { shownStatus, type TaskStatus } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';

const WORDS: [TaskStatus | 'stale', string][] = [
  ['stale', 'stale'],
  ['running', 'running'],
  ['waiting', 'waiting'],
  ['failed', 'failed'],
  ['cancelled', 'stopped'],
  ['skipped', 'skipped'],
];

/** How some tasks stand, as in "57 of 60 done · 2 running · 1 failed". */
export function tallyOf(run: Run, tasks: readonly TaskState[]): string {
  const byStatus = Map.groupBy(tasks, (task) => shownStatus(run, task));
  const others = WORDS.flatMap(([status, word]) =>
    byStatus.has(status) ? `${byStatus.get(status)?.length} ${word}` : [],
  );
  return [`${byStatus.get('done')?.length ?? 0} of ${tasks.length} done`, ...others].join(' · ');
}
