import type { Leaf, Run } from './state.ts';

/** Also the value of FANFOLD_ATTEMPT. It is derived, so that recovery can find the processes with no further record. */
export function attemptId({ info }: Run, { id }: Leaf, number: number): string {
  return `${info.id}-${id.slice(0, 12)}-${number}`;
}

export function latestAttemptId(run: Run, leaf: Leaf): string {
  return attemptId(run, leaf, leaf.attempts.length);
}

/** FANFOLD_ATTEMPT in the process of a run's script. */
export function scriptMarkerOf(runId: string): string {
  return `${runId}-script`;
}
