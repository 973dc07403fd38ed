// The run's selection as the page shows it. The engine keeps it. A tick shows at once, and the engine's answer replaces that.

import { create } from 'zustand';
import type { Args } from '../../shared/window/ipc.ts';
import type { FileDiff, Ticked, Ticks } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { orToast, toastError } from '../ui/toast.tsx';

type Shown = Args<'review.ticks'>;

interface TickState {
  unticked: string[];
  /** The diff that `ticks` are for. */
  shown?: Shown;
  ticks: Ticks;
  /** Counts the person's changes, since each makes for another tree. */
  changes: number;
}

export const useTicks = create<TickState>(() => ({ unticked: [], ticks: new Map(), changes: 0 }));

const NOT_SAVED = 'Could not save your selection';

let lastAsked: Promise<Ticks> | undefined;

async function takeAnswer(asked: Promise<Ticks>): Promise<void> {
  lastAsked = asked;
  const ticks = await asked;
  if (lastAsked === asked) useTicks.setState({ ticks });
}

/** Call it before the diff is drawn. */
export async function showTicksOf(shown: Shown): Promise<void> {
  useTicks.setState({ shown });
  await takeAnswer(request('review.ticks', shown));
}

export function setUnticked(runId: string, taskIds: string[]): void {
  useTicks.setState(({ changes }) => ({ unticked: taskIds, changes: changes + 1 }));
  void orToast(NOT_SAVED, () => request('review.untick', { runId, taskIds }));
}

function setTicks(changed: [string, Ticked[]][], which: Pick<Args<'review.tick'>, 'hunk' | 'isTicked'>): void {
  const { shown, ticks, changes } = useTicks.getState();
  if (!shown) return;
  useTicks.setState({ ticks: new Map([...ticks, ...changed]), changes: changes + 1 });
  takeAnswer(request('review.tick', { ...shown, paths: changed.map(([path]) => path), ...which })).catch(
    (error: unknown) => {
      useTicks.setState({ ticks });
      toastError(NOT_SAVED, error);
    },
  );
}

export function includeFiles(files: FileDiff[], isTicked: boolean): void {
  setTicks(
    files.map(({ path }) => [path, [isTicked]]),
    { isTicked },
  );
}

export function toggleHunk(file: FileDiff, hunk: number): void {
  const before = hunkTicks(file, useTicks.getState().ticks);
  const isTicked = before[hunk] !== true;
  setTicks([[file.path, before.with(hunk, isTicked)]], { hunk: file.hunks > 1 ? hunk : undefined, isTicked });
}

function together(ticks: Ticked[]): Ticked {
  return ticks.every((each) => each === true) || (ticks.some(Boolean) && 'mixed');
}

export function hunkTicks({ path, hunks }: FileDiff, ticks: Ticks): Ticked[] {
  const own = ticks.get(path) ?? [];
  return own.length === hunks ? own : Array(hunks).fill(together(own));
}

export function inclusionOf(files: FileDiff[], ticks: Ticks): Ticked {
  return together(files.map(({ path }) => together(ticks.get(path) ?? [])));
}
