import type { Leaf, Run } from './state.ts';

/** Also the value of FANFOLD_ATTEMPT. It is derived, so that recovery can find the processes with no further record. */
export function latestAttemptId({ info }: Run, { id, attempts }: Leaf): string {
  return `${info.id}-${id.slice(0, 12)}-${attempts.length}`;
}

/** FANFOLD_ATTEMPT in the process of a run's script. */
export function scriptMarkerOf(runId: string): string {
  return `${runId}-script`;
}
