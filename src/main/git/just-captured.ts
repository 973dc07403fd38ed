// When tasks are waiting, a slot is scrubbed moments after its capture has looked at every file. The task has ended,
// and an edit from outside could as well come just after the scrub, so the scrub need not look again.
import type { entriesOf } from './disk.ts';
import { privatePath, type SlotState } from './slot.ts';
import type { Store } from './store.ts';

const TRUSTED_MS = 250;

/** What a walk of a workspace found. */
export interface Survey {
  /** The files that are still as they were checked out. */
  untouched: Set<string>;
  /** By folder, as a prefix of its paths. */
  listings: Map<string, ReturnType<typeof entriesOf>>;
}

interface Capture {
  runId: string;
  survey: Survey;
  /** When it began to look, by `performance.now`. */
  at: number;
}

const captures = new Map<string, Capture>();

const isRecent = ({ at }: Capture): boolean => performance.now() - at < TRUSTED_MS;

export function noteCapture(store: Store, slot: string, capture: Capture): void {
  for (const [key, earlier] of captures) if (!isRecent(earlier)) captures.delete(key);
  captures.set(privatePath(store, slot), capture);
}

/** What the last capture found, if that still holds. `last` is the slot's state. */
export function takeSurvey(store: Store, slot: string, last: SlotState | undefined): Survey | undefined {
  const key = privatePath(store, slot);
  const capture = captures.get(key);
  captures.delete(key);
  // A run has one owner, so if the state still names that run, no other process has had the slot.
  return capture && isRecent(capture) && capture.runId === last?.runId && !last.idle ? capture.survey : undefined;
}
