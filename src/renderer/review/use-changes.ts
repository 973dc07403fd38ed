import { useCallback, useMemo, useRef, useState } from 'react';
import { changeOf } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { type Revision, revisionsOf, standingRevision } from '../../shared/run/rules/revisions.ts';
import type { FileDiff, ResultDiff } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { type Answer, useAnswer } from '../state/use-answer.ts';
import { showTicksOf } from './ticks.ts';

/** A revision, against its start or against the revision `since`. */
interface Comparison {
  revision: number;
  since?: number;
}

export interface Changes {
  /** The one task on show, or none for the combined result. */
  taskIds: string[];
  /** Changes whenever the result does. */
  version: string;
  /** The result as it stands, which is what is chosen from and applied. */
  latest: ResultDiff | undefined;
  shown: Answer<FileDiff[]> & { refresh: () => void };
  /** Something to draw while `shown` is awaited. */
  firstFiles: FileDiff[] | undefined;
  /** Those that left code. */
  revisions: Revision[];
  /** The one that is the task's result. */
  standing: Revision | undefined;
  /** Absent while the result as it stands is shown. */
  comparison: Comparison | undefined;
  compare(comparison: Comparison): void;
}

/** Reads the diff of `tasks`, in the run `asItStands`. `single` is the one whose own change is on show, if one is. */
export function useChanges(run: Run, tasks: TaskState[], single: TaskState | undefined): Changes {
  const runId = run.info.id;
  const version = JSON.stringify([single?.id, tasks.map((task) => [task.id, changeOf(run, task)?.commit])]);
  // The version stands for the tasks, which are new objects after every event.
  const taskIds = useMemo(() => (single ? [single.id] : []), [version]);
  // The first files of a large diff are drawn while git is still at work on the rest.
  const [first, setFirst] = useState<{ taskIds: string[]; files: FileDiff[] }>();
  const wanted = useRef(taskIds);
  const latest = useAnswer(
    useCallback(async (): Promise<ResultDiff> => {
      wanted.current = taskIds;
      const read = async (firstOnly: boolean): Promise<ResultDiff> =>
        JSON.parse(await request('review.diff', { runId, taskIds, firstOnly }));
      const start = await read(true);
      const whole = start.isWhole ? start : read(false);
      // An answer that comes late must not put its ticks on another diff.
      if (start.range && wanted.current === taskIds)
        await showTicksOf({ runId, range: start.range, taskId: taskIds[0] });
      if (!start.isWhole) setFirst({ taskIds, files: start.files });
      return whole;
    }, [runId, taskIds]),
  );

  const revisions = single ? revisionsOf(run, single).filter(({ change }) => change) : [];
  const standing = (single?.stage === 'done' && standingRevision(run, single)) || revisions.at(-1);
  const [picked, setPicked] = useState<{ version: string; comparison: Comparison }>();
  const comparison = picked?.version === version ? picked.comparison : undefined;
  const taskId = single?.id;
  const compared = useAnswer(
    useCallback(
      async (): Promise<FileDiff[] | undefined> =>
        comparison && taskId
          ? JSON.parse(await request('review.revision', { runId, taskId, ...comparison }))
          : undefined,
      [runId, taskId, comparison],
    ),
  );

  function compare(next: Comparison): void {
    const isLatest = next.since === undefined && next.revision === standing?.number;
    setPicked(isLatest ? undefined : { version, comparison: next });
  }

  const shown = comparison ? compared : { ...latest, value: latest.value?.files };
  const firstFiles = !comparison && !latest.problem && first?.taskIds === taskIds ? first.files : undefined;
  return { taskIds, version, latest: latest.value, shown, firstFiles, revisions, standing, comparison, compare };
}
