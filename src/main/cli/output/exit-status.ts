import type { RunStatus } from '../../../shared/run/model/state.ts';

export const EXIT = { ok: 0, failed: 1, badInput: 2, waiting: 3, interrupted: 130 } as const;

export function exitStatusOfRun(status: RunStatus): number {
  if (status === 'interrupted') return EXIT.interrupted;
  if (status === 'waiting') return EXIT.waiting;
  return status === 'completed' ? EXIT.ok : EXIT.failed;
}
