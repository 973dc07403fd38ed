/** The value of FANFOLD_ATTEMPT. Derived, so that recovery can find the processes with no further record. */
export function markerOf(runId: string, leafId: string, attempt: number): string {
  return `${runId}-${leafId.slice(0, 12)}-${attempt}`;
}

export function scriptMarkerOf(runId: string): string {
  return `${runId}-script`;
}
