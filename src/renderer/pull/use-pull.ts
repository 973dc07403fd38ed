import { useCallback, useEffect } from 'react';
import type { Run } from '../../shared/run/model/state.ts';
import type { HeldPull } from '../../shared/window/pull-requests.ts';
import { request } from '../state/bridge.ts';
import { useAnswer } from '../state/use-answer.ts';

const EVERY_MS = 1000;

/** The pull request of the run or of its thread, as the journal has it. It contacts no forge. */
export function usePull({ info: { id: runId, follows }, pull }: Run): HeldPull | undefined {
  const [isHolder, isLater] = [pull !== undefined, follows !== undefined];
  const { value, refresh } = useAnswer(
    useCallback(async () => {
      if (isHolder) return request('pull.isWatched', { runId });
      return isLater ? request('pull.ofThread', { runId }) : undefined;
    }, [runId, isHolder, isLater]),
  );
  const isThere = isHolder || typeof value === 'object';
  useEffect(() => {
    if (!isThere) return;
    const timer = setInterval(refresh, EVERY_MS);
    return () => clearInterval(timer);
  }, [isThere, refresh]);
  if (pull) return { holderId: runId, pull, isWatched: value === true };
  return typeof value === 'object' ? value : undefined;
}
