// When tasks are waiting, a slot is scrubbed moments after its capture has looked at every file. The task has ended,
// and an edit from outside could as well come just after the scrub, so the scrub need not look again.
import { privatePath, type SlotState } from './slot.ts';
import type { Store } from './store.ts';

const TRUSTED_MS = 250;

interface Capture {
  runId: string;
  untouched: ReadonlySet<string>;
  /** When it began to look, by `performance.now`. */
  at: number;
}

const captures = new Map<string, Capture>();

const isRecent = ({ at }: Capture): boolean => performance.now() - at < TRUSTED_MS;

export function noteUntouched(store: Store, slot: string, capture: Capture): void {
  for (const [key, earlier] of captures) if (!isRecent(earlier)) captures.delete(key);
  captures.set(privatePath(store, slot), capture);
}

/** The files that are still as they were checked out, as far as that is known. `last` is the slot's state. */
export function takeUntouched(
  store: Store,
  slot: string,
  last: SlotState | undefined,
): ReadonlySet<string> | undefined {
  const key = privatePath(store, slot);
  const capture = captures.get(key);
  captures.delete(key);
  // A run has one owner, so if the state still names that run, no other process has had the slot.
  return capture && isRecent(capture) && capture.runId === last?.runId && !last.idle ? capture.untouched : undefined;
}
