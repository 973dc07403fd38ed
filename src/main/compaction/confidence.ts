import { CONFIDENCES, type Confidence } from '../../shared/compaction.ts';

export function highest(levels: readonly Confidence[]): Confidence {
  return CONFIDENCES.findLast((level) => levels.includes(level)) ?? 'none';
}

/** `tool` is the class of the strongest call. Needless context is cheap and a lost swarm is not, so any call is enough. */
export function mergeConfidence(state: Confidence, tool: Confidence): Confidence {
  if (tool === 'none' || state === 'medium' || state === 'high') return state;
  return tool === 'high' ? 'high' : 'medium';
}
