// The one process that tends a run's pull request holds a lock, which the system frees however that process ends.

import { existsSync, rmSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FanfoldError, fromProblem, refused } from '../../shared/problem.ts';
import { holdLock, isLocked, retryWhileLocked } from '../journal/file-lock.ts';
import { runDir } from '../storage/data-folder.ts';

const POLL_MS = 100;

const lockOf = (home: string, runId: string): string => join(runDir(home, runId), 'watch.lock');
const stopOf = (home: string, runId: string): string => join(runDir(home, runId), 'watch.stop');

export function isWatched(home: string, runId: string): boolean {
  return isLocked(lockOf(home, runId));
}

export function watchedAlready(runId: string): FanfoldError {
  return fromProblem(
    refused(
      `The pull request of run ${runId} is being fixed or watched already.`,
      `\`fanfold stop ${runId}\` ends that.`,
    ),
  );
}

/** Its signal aborts when another process asks it to stop. */
export async function holdWatch(home: string, runId: string): Promise<Disposable & { signal: AbortSignal }> {
  await mkdir(runDir(home, runId), { recursive: true, mode: 0o700 });
  // A process that only asks whether it is held has the file for a moment.
  const lock = await retryWhileLocked(() => {
    if (isWatched(home, runId)) throw watchedAlready(runId);
    rmSync(stopOf(home, runId), { force: true });
    return holdLock(lockOf(home, runId));
  });
  const stop = new AbortController();
  const timer = setInterval(() => existsSync(stopOf(home, runId)) && stop.abort(), POLL_MS);
  return {
    signal: stop.signal,
    [Symbol.dispose]() {
      clearInterval(timer);
      lock[Symbol.dispose]();
    },
  };
}

/** Resolves once it has ended, with whether there was one. */
export async function stopWatch(home: string, runId: string): Promise<boolean> {
  if (!isWatched(home, runId)) return false;
  while (isWatched(home, runId)) {
    await writeFile(stopOf(home, runId), '');
    await sleep(POLL_MS);
  }
  return true;
}
