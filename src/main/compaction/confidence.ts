import { CONFIDENCES, type Confidence } from '../../shared/compaction.ts';
import { messageOf } from '../../shared/problem.ts';

export function highest(levels: readonly Confidence[]): Confidence {
  return CONFIDENCES.findLast((level) => levels.includes(level)) ?? 'none';
}

/** `tool` is the class of the strongest call. Needless context is cheap and a lost swarm is not, so any call is enough. */
export function mergeConfidence(state: Confidence, tool: Confidence): Confidence {
  if (tool === 'none' || state === 'medium' || state === 'high') return state;
  return tool === 'high' ? 'high' : 'medium';
}

/** A finding in the journal or the hive, with the confidence that it would give alone. */
export interface Clue {
  confidence: Confidence;
  reason: string;
  isUnread?: true;
}

/** An update within this time shows that work is going on. */
export const RECENT_MS = 60 * 60 * 1000;

export function unreadable(source: string, error: unknown): Clue {
  return { confidence: 'low', reason: `Could not read ${source}: ${messageOf(error)}.`, isUnread: true };
}
