// How many files each running task has changed so far. That is in no event, so the clones are polled in turn.
import { useEffect } from 'react';
import { create } from 'zustand';
import { attemptsInFlight } from '../../shared/run/model/select.ts';
import { request } from '../state/bridge.ts';
import { useShownRun } from '../state/runs.ts';

const ROUND_MS = 2000;
const SHORTEST_PAUSE_MS = 400;
/** Looking takes at most this share of the time, however large the repository. */
const SHARE_OF_TIME = 0.1;

/** By the id of a leaf in flight. */
export const useChangedFiles = create<ReadonlyMap<string, number>>(() => new Map());

export function useChangedFilesFeed(runId: string, isLive: boolean): void {
  useEffect(() => {
    let isWanted = isLive;
    void (async () => {
      for (let turn = 0; isWanted; turn += 1) {
        const { run } = useShownRun.getState();
        const working = run ? attemptsInFlight(run).filter(({ attempt }) => attempt.from && !attempt.exitedAt) : [];
        const leafId = working[turn % working.length]?.leaf.id;
        const began = performance.now();
        // The run's own feed reports a journal that cannot be read.
        const reply = leafId && (await request('run.changedFiles', { runId, leafId }).catch(() => undefined));
        if (isWanted && reply && reply.count !== undefined) {
          const known = [...useChangedFiles.getState()].filter(([id]) => run?.inFlight.has(id));
          useChangedFiles.setState(new Map(known).set(leafId, reply.count), true);
        }
        const pause = Math.max(
          SHORTEST_PAUSE_MS,
          ROUND_MS / (working.length || ROUND_MS),
          (performance.now() - began) / SHARE_OF_TIME,
        );
        await new Promise((done) => window.setTimeout(done, pause));
      }
    })();
    return () => {
      isWanted = false;
      useChangedFiles.setState(new Map(), true);
    };
  }, [runId, isLive]);
}
