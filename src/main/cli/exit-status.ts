import type { RunStatus } from '../../shared/run/state.ts';

export const EXIT = { ok: 0, failed: 1, badInput: 2, interrupted: 130 } as const;

export function exitStatusOfRun(status: RunStatus): number {
  if (status === 'interrupted') return EXIT.interrupted;
  return status === 'completed' ? EXIT.ok : EXIT.failed;
}
