import { FanfoldError } from '../../shared/problem.ts';
import { processTable } from './process-table.ts';

/** Names one process for good: a pid alone is given out again. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

let current: ProcessIdentity | undefined;

export function currentProcess(): ProcessIdentity {
  if (current) return current;
  const started = processTable.find(process.pid)?.started;
  if (started === undefined) {
    throw new FanfoldError('internal', {
      message: 'Fanfold cannot read the list of processes, so it could not tell a live run from a dead one.',
      next: 'Make /proc (Linux), /bin/ps (macOS) or PowerShell (Windows) available to it.',
    });
  }
  current = { pid: process.pid, started };
  return current;
}

/** False for a zombie, for another process with the same pid, and for anything from before a reboot. */
export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return processTable.find(pid)?.started === started;
}
