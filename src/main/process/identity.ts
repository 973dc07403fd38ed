import { processTable } from './process-table.ts';

/** Pids are reused, so a process is identified by its pid and its start time. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** False for a zombie, for another process with the same pid, and for anything from before a reboot. */
export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return processTable.find(pid)?.started === started;
}
