// The project's runs, and the live state of the one on show.
import { useEffect } from 'react';
import { create } from 'zustand';
import { type Problem, toProblem } from '../../shared/problem.ts';
import { abandoned, reduce } from '../../shared/run/reducer.ts';
import type { Run } from '../../shared/run/state.ts';
import type { RunSummary } from '../../shared/run/summary.ts';
import { request, subscribe } from './bridge.ts';
import { navigate, useNavigation } from './navigation.ts';
import { useOpened } from './project.ts';

// A terminal can start a run at any time, and nothing tells this process.
const LIST_POLL_MS = 2000;

export const useRunList = create<{ runs?: RunSummary[]; problem?: Problem }>(() => ({}));
export const useShownRun = create<{ run?: Run; problem?: Problem }>(() => ({}));

/** Starts a saved plan, named relative to the opened folder, and shows its run. Throws if it is refused. */
export async function startRun(file: string): Promise<void> {
  const { runId } = await request('run.start', { file });
  navigate({ view: 'run', runId });
}

/** Keeps both stores up to date for as long as the calling component is mounted. */
export function useRunFeed(): void {
  const runId = useNavigation((navigation) => navigation.runId);
  // A run that was just started belongs in the list at once.
  useEffect(pollList, [runId]);
  useEffect(() => (runId === undefined ? undefined : follow(runId)), [runId]);
}

useOpened.subscribe((now, before) => {
  if (now.project?.folder !== before.project?.folder) useRunList.setState({}, true);
});

function pollList(): () => void {
  let timer: number | undefined;
  let isWanted = true;
  const poll = async (): Promise<void> => {
    const list: { runs?: RunSummary[]; problem?: Problem } = await request('run.list', {}).then(
      (runs) => ({ runs }),
      (error: unknown) => ({ problem: toProblem(error) }),
    );
    if (!isWanted) return;
    useRunList.setState(list, true);
    const latest = list.runs?.find(({ drafting }) => !drafting) ?? list.runs?.[0];
    if (latest && useNavigation.getState().runId === undefined) navigate({ runId: latest.id });
    timer = window.setTimeout(poll, LIST_POLL_MS);
  };
  void poll();
  return () => {
    isWanted = false;
    window.clearTimeout(timer);
  };
}

function follow(runId: string): () => void {
  // Batches of an earlier feed of the same run may still be on their way.
  const feed = crypto.randomUUID();
  let journaled: Run | undefined;
  let isWanted = true;
  const unsubscribe = subscribe('run.updated', (update) => {
    if (update.feed !== feed) return;
    if ('problem' in update) return useShownRun.setState({ problem: update.problem }, true);
    journaled = reduce(journaled, update.events);
    useShownRun.setState({ run: update.abandoned ? abandoned(journaled) : journaled }, true);
  });
  request('run.follow', { runId, feed }).catch((error: unknown) => {
    if (isWanted) useShownRun.setState({ problem: toProblem(error) }, true);
  });
  return () => {
    isWanted = false;
    unsubscribe();
    useShownRun.setState({}, true);
  };
}
