// The project's runs, and the live state of the one on show.

import { useEffect } from 'react';
import { create } from 'zustand';
import { type Problem, toProblem } from '../../shared/problem.ts';
import { abandoned, reduce } from '../../shared/run/model/reducer.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { RunSummary } from '../../shared/run/views/summary.ts';
import type { Args } from '../../shared/window/ipc.ts';
import { request, subscribe } from './bridge.ts';
import { navigate, useNavigation } from './navigation.ts';
import { onProjectSwitch, refreshProject, useOpened } from './project.ts';

// A terminal can start a run at any time, and nothing tells this process.
const LIST_POLL_MS = 1000;
const UPDATE_PAUSE_MS = 100;
/** Every update draws all the panes' headers again, and meters that merely creep are not worth many. */
const SPEND_SHOWN_EVERY_MS = 1000;
export const FIRST_RUNS = 50;

export const useRunList = create<{ runs?: RunSummary[]; problem?: Problem }>(() => ({}));
export const useRunFilter = create(() => ({ search: '', limit: FIRST_RUNS }));
export const useShownRun = create<{ run?: Run; problem?: Problem }>(() => ({}));

/** Keeps both stores up to date for as long as the calling component is mounted. */
export function useRunFeed(): void {
  const runId = useNavigation((navigation) => navigation.runId);
  const filter = useRunFilter();
  // A run that was just started belongs in the list at once.
  useEffect(() => pollList(filter), [runId, filter]);
  useEffect(() => (runId === undefined ? undefined : follow(runId)), [runId]);
}

onProjectSwitch(() => {
  useRunList.setState({}, true);
  void showRunInProgress();
});

/** A repository that is opened with a run in progress shows it, unless a run or a view has been chosen by then. */
async function showRunInProgress(): Promise<void> {
  const folder = useOpened.getState().project?.folder;
  if (folder === undefined) return;
  // The Run view says why, if the runs cannot be listed.
  const runs = await request('run.list', { limit: FIRST_RUNS }).catch(() => []);
  const running = runs.find(({ status, drafting }) => status === 'running' && !drafting);
  const { view, runId } = useNavigation.getState();
  const isUntouched = view === 'plan' && runId === undefined && folder === useOpened.getState().project?.folder;
  if (running && isUntouched) navigate({ view: 'run', runId: running.id });
}

subscribe('run.show', async ({ runId }) => {
  // It may be a run of another repository, which the main process has just opened.
  await refreshProject();
  navigate({ view: 'run', runId });
});

function pollList(filter: Args<'run.list'>): () => void {
  let timer: number | undefined;
  let isWanted = true;
  const poll = async (): Promise<void> => {
    const list: { runs?: RunSummary[]; problem?: Problem } = await request('run.list', filter).then(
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

/** Asks for more only once the last has been taken in, so nothing piles up behind a busy window. */
function follow(runId: string): () => void {
  let isWanted = true;
  let shownAt = 0;
  let showLater: number | undefined;

  function show(run: Run): void {
    shownAt = Date.now();
    useShownRun.setState({ run }, true);
  }

  async function read(): Promise<void> {
    let journaled: Run | undefined;
    let known = { position: 0, hasNoOwner: false };
    for (;;) {
      const { events, more, ...now } = await request('run.update', { runId, ...known });
      if (!isWanted) return;
      if (events.length === 0 && now.hasNoOwner === known.hasNoOwner) continue;
      known = now;
      journaled = reduce(journaled, events);
      if (more) continue;
      const run = now.hasNoOwner ? abandoned(journaled) : journaled;
      const isOnlySpend = !now.hasNoOwner && events.every(({ type }) => type === 'attempt.spent');
      window.clearTimeout(showLater);
      if (isOnlySpend) showLater = window.setTimeout(show, shownAt + SPEND_SHOWN_EVERY_MS - Date.now(), run);
      else show(run);
      await new Promise((done) => window.setTimeout(done, UPDATE_PAUSE_MS));
    }
  }
  read().catch((error: unknown) => {
    window.clearTimeout(showLater);
    if (isWanted) useShownRun.setState({ problem: toProblem(error) }, true);
  });
  return () => {
    isWanted = false;
    window.clearTimeout(showLater);
    useShownRun.setState({}, true);
  };
}
