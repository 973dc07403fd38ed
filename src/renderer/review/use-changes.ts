import { useCallback, useMemo, useState } from 'react';
import type { Replies } from '../../shared/ipc.ts';
import type { FileDiff } from '../../shared/review.ts';
import { type Revision, revisionsOf } from '../../shared/run/revisions.ts';
import { changeOf } from '../../shared/run/select.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { request } from '../state/bridge.ts';
import { type Answer, useAnswer } from '../state/use-answer.ts';

/** A revision, against its start or against the revision `since`. */
interface Comparison {
  revision: number;
  since?: number;
}

export interface Changes {
  taskIds: string[];
  /** Changes whenever the result does. */
  version: string;
  /** The result as it stands, which is what is chosen from and applied. */
  latest: Replies['review.diff'] | undefined;
  shown: Answer<FileDiff[]> & { refresh: () => void };
  /** Those that left code. */
  revisions: Revision[];
  /** Absent while the result as it stands is shown. */
  comparison: Comparison | undefined;
  compare(comparison: Comparison): void;
}

/** Reads the diff of `tasks`. `single` is the one whose own change is on show, if one is. */
export function useChanges(run: Run, tasks: TaskState[], single: TaskState | undefined): Changes {
  const runId = run.info.id;
  const version = JSON.stringify([single?.id, tasks.map((task) => [task.id, changeOf(run, task)?.commit])]);
  // The version stands for the tasks, which are new objects after every event.
  const taskIds = useMemo(() => tasks.map(({ id }) => id), [version]);
  const latest = useAnswer(
    useCallback(
      async () => (taskIds.length > 0 ? request('review.diff', { runId, taskIds }) : { files: [], conflicts: [] }),
      [runId, taskIds],
    ),
  );

  const revisions = single ? revisionsOf(run, single).filter(({ change }) => change) : [];
  const [picked, setPicked] = useState<{ version: string; comparison: Comparison }>();
  const comparison = picked?.version === version ? picked.comparison : undefined;
  const taskId = single?.id;
  const compared = useAnswer(
    useCallback(
      async () => (comparison && taskId ? request('review.revision', { runId, taskId, ...comparison }) : undefined),
      [runId, taskId, comparison],
    ),
  );

  function compare(next: Comparison): void {
    const isLatest = next.since === undefined && next.revision === revisions.at(-1)?.number;
    setPicked(isLatest ? undefined : { version, comparison: next });
  }

  const shown = comparison ? compared : { ...latest, value: latest.value?.files };
  return { taskIds, version, latest: latest.value, shown, revisions, comparison, compare };
}
