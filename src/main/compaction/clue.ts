import type { Confidence } from '../../shared/compaction.ts';

/** One thing on record, and the level that it alone would give. */
export interface Clue {
  confidence: Confidence;
  reason: string;
  isUnread?: true;
}

/** An update within this time shows that work is going on. */
export const RECENT_MS = 60 * 60 * 1000;
