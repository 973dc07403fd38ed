import { setTimeout as sleep } from 'node:timers/promises';
import { findTask } from '../../shared/run/model/graph.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { hasEnded } from '../../shared/run/model/task.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import type { Engine } from '../storage/engine.ts';
import { readOn, runOf } from './read-run.ts';

const POLL_MS = 200;

interface WaitOptions {
  /** The end of this task is news too. */
  taskId?: string;
  /** A run that rests until a person answers is not over. */
  forAnswer: boolean;
}

/** Waits until a run is over, or needs a person for something that it did not `before`, or the caller gives up. */
export async function waitForNews(
  engine: Engine,
  before: Run,
  { taskId, forAnswer }: WaitOptions,
  givesUp: () => boolean,
): Promise<{ run: Run; hasNews: boolean }> {
  if (taskId !== undefined) findTask(before, taskId);
  const known = new Set(needsOf(before).map(({ task }) => task));
  for (let reading = await readOn(engine, before.info.id); ; ) {
    const run = runOf(reading);
    const needs = needsOf(run);
    // Until its owner has let go, a run that has ended could not be resumed.
    const isOver = reading.hasNoOwner && !(forAnswer && needs.length > 0);
    const hasNews =
      isOver || needs.some(({ task }) => !known.has(task)) || (taskId !== undefined && hasEnded(findTask(run, taskId)));
    if (hasNews || givesUp()) return { run, hasNews };
    await sleep(POLL_MS);
    reading = await readOn(engine, before.info.id, reading);
  }
}
