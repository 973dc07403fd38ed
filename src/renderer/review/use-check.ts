// A check reads the whole working tree, so a run of ticks gets only one.
import { useCallback, useRef, useState } from 'react';
import type { ApplyPreview } from '../../shared/landing.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { request } from '../state/bridge.ts';
import { refreshProject } from '../state/project.ts';
import type { Answer } from '../state/use-answer.ts';
import { useAnswer } from '../state/use-answer.ts';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { useTicks } from './ticks.ts';

const CHECK_DELAY_MS = 150;

export type Check = Answer<ApplyPreview | undefined> & { refresh: () => void; held: ApplyPreview['held'] };

/** What applying the result on show would do to the working tree as it is now. It waits for `isReady`. */
export function useCheck(run: Run, taskIds: string[], isReady: boolean): Check {
  const runId = run.info.id;
  const ticks = useTicks(({ changes }) => changes);
  const facts = [run.applies.map(({ undone }) => undone), run.verdicts.length, run.status].join();
  const asked = useRef(0);
  const check = useAnswer(
    // A tick makes it a new question, and so does an apply, an undo or a verdict, from here or from a terminal.
    useCallback(async () => {
      const own = ++asked.current;
      await new Promise((resolve) => setTimeout(resolve, CHECK_DELAY_MS));
      if (!isReady || asked.current !== own) return undefined;
      return (await Promise.all([request('review.check', { runId, taskIds }), refreshProject()]))[0].preview;
    }, [runId, taskIds, isReady, ticks, facts]),
  );
  // The person edits the working tree in other programs.
  useWindowEvent('focus', check.refresh);
  // Kept between answers, so that the list does not flicker.
  const [held, setHeld] = useState<Check['held']>([]);
  if (check.value && check.value.held !== held) setHeld(check.value.held);
  return { ...check, held };
}
