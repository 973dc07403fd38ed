import { useEffect } from 'react';
import { create } from 'zustand';
import type { Problem } from '../../shared/problem.ts';
import { toProblem } from '../../shared/problem.ts';
import type { Home } from '../../shared/window/prompt-requests.ts';
import { request, subscribe } from '../state/bridge.ts';

const POLL_MS = 1000;

/** The last answer stays, so that a return to the view shows something at once. */
export const useHome = create<{ home?: Home; problem?: Problem }>(() => ({}));

export const useNeedCount = create(() => 0);
subscribe('home.count', (count) => useNeedCount.setState(count));

let lastText: string | undefined;

export async function refreshHome(): Promise<void> {
  try {
    const text = await request('home.read', {});
    if (text === lastText) return;
    const home: Home = JSON.parse(text);
    lastText = text;
    useHome.setState({ home }, true);
    useNeedCount.setState(home.inbox.needs_you.length);
  } catch (error) {
    lastText = undefined;
    useHome.setState({ problem: toProblem(error) }, true);
  }
}

/** Keeps the store up to date for as long as the calling component is mounted. */
export function useHomeFeed(): void {
  useEffect(() => {
    let isWanted = true;
    const poll = async (): Promise<void> => {
      if (isWanted) await refreshHome().then(() => window.setTimeout(poll, POLL_MS));
    };
    void poll();
    return () => {
      isWanted = false;
    };
  }, []);
}
