// The diff viewer is much of the page's code, so it loads apart from the rest.
import { type ComponentProps, type ReactNode, useEffect } from 'react';
import { create } from 'zustand';
import { request } from '../state/bridge.ts';
import { useNavigation } from '../state/navigation.ts';
import { useShownRun } from '../state/runs.ts';
import { Loading } from '../ui/empty-state.tsx';
import type { DiffList } from './diff-list.tsx';

/** Long enough for the view that has just opened to finish drawing. */
const SETTLE_MS = 750;

// Not `lazy`, because React holds back for 300 ms what follows a Suspense fallback.
const useViewer = create<{ Loaded?: typeof DiffList; error?: unknown }>(() => ({}));

function load(): void {
  import('./diff-list.tsx').then(
    ({ DiffList: Loaded }) => useViewer.setState({ Loaded }, true),
    (error: unknown) => useViewer.setState({ error }, true),
  );
}

async function loadIfRunEnded(): Promise<void> {
  const [latest] = await request('run.list', { limit: 1 }).catch(() => []);
  if (latest && latest.status !== 'running') requestIdleCallback(load);
}

/** Loads the viewer when the Review view opens or, sooner, in a quiet moment once a run has ended. */
export function useViewerLoading(): void {
  const view = useNavigation((navigation) => navigation.view);
  const isLive = useShownRun(({ run }) => run?.status === 'running');
  useEffect(() => {
    if (view === 'review') load();
    if (view === 'review' || isLive || useViewer.getState().Loaded) return;
    const timer = setTimeout(loadIfRunEnded, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [view, isLive]);
}

export function Viewer(props: ComponentProps<typeof DiffList>): ReactNode {
  const { Loaded, error } = useViewer();
  if (error) throw error;
  return Loaded ? <Loaded {...props} /> : <Loading>Reading the changes</Loading>;
}
