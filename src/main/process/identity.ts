import { processTable } from './process-table.ts';

/** Names one process for good: a pid alone is given out again. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** False for a zombie, for another process with the same pid, and for anything from before a reboot. */
export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return processTable.find(pid)?.started === started;
}
