import { CONFIDENCES, type Confidence } from '../../shared/compaction.ts';

export function highest(levels: readonly Confidence[]): Confidence {
  return CONFIDENCES.findLast((level) => levels.includes(level)) ?? 'none';
}

/** `tool` is the class of the strongest call. Needless context is cheap and a lost swarm is not, so any call is enough. */
export function mergeConfidence(state: Confidence, tool: Confidence): Confidence {
  if (tool === 'none' || state === 'medium' || state === 'high') return state;
  return tool === 'high' ? 'high' : 'medium';
}

/** One thing on record, and the level that it alone would give. */
export interface Clue {
  confidence: Confidence;
  reason: string;
  isUnread?: true;
}

/** An update within this time shows that work is going on. */
export const RECENT_MS = 60 * 60 * 1000;
