import { type ChildProcess, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { ignoringErrors } from '../../src/shared/problem.ts';
import type { Ended, Lab } from '../support/lab.ts';
import { mayMount } from '../support/small-disk.ts';

/** The `fanfold` command. The run's owner is its child. */
export interface Command {
  child: ChildProcess;
  ended: Promise<Ended>;
}

/** Strikes a live run, waits for its process to end and clears up. Tells whether it came in time. */
export type Fault = (lab: Lab, owner: Command) => Promise<boolean>;

export const isAlive = ({ child }: Command) => child.exitCode === null && child.signalCode === null;

function signalled(signal: NodeJS.Signals): Fault {
  return async (_lab, { child, ended }) => {
    child.kill(signal);
    const end = await ended;
    return end.signal === signal || end.json?.status === 'interrupted';
  };
}

const kill = (signal: NodeJS.Signals, pid: number | string) => ignoringErrors(() => process.kill(Number(pid), signal));

function killOwner(withHelpers: boolean): Fault {
  return async (lab, { ended }) => {
    const pid = lab.ownerPid();
    if (pid !== undefined && kill('SIGSTOP', pid)) {
      const helpers =
        ignoringErrors(() => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g)) ?? [];
      for (const each of [...(withHelpers ? helpers : []), pid]) kill('SIGKILL', each);
    }
    return (await ended).json?.status === 'interrupted';
  };
}

/** As Ctrl-Z. The run has to go on by itself meanwhile. */
const suspend: Fault = async (lab, command) => {
  const wasLive = isAlive(command) && command.child.kill('SIGSTOP');
  const target = countEvents(lab) + 10;
  await expect.poll(() => countEvents(lab) >= target || lab.owners().length === 0, { interval: 100 }).toBe(true);
  command.child.kill('SIGCONT');
  return wasLive;
};

const stop: Fault = async (lab, { ended }) => {
  await lab.fanfold('stop', 'last');
  return (await ended).json?.status === 'cancelled';
};

const lockJournal: Fault = async (lab, command) => {
  const db = new Database(join(lab.env.FANFOLD_HOME, 'journal.db'), { timeout: 30_000 });
  db.exec('BEGIN IMMEDIATE');
  await sleep(400);
  const wasLive = isAlive(command);
  db.close();
  return wasLive;
};

const fillDisk: Fault = async (lab, command) => {
  const filler = lab.path('disk', 'filler');
  spawnSync('sh', ['-c', 'cat /dev/zero > "$0"', filler]);
  // A pool waits for room, as it does for an exchange.
  await Promise.race([command.ended, sleep(3000)]);
  rmSync(filler);
  const { code, json } = await command.ended;
  for (const { error } of json?.tasks ?? []) {
    if (['git', 'workspace', 'internal'].includes(error?.code)) expect(error.message).toContain('The disk is full.');
  }
  return code !== 0;
};

export function countEvents(lab: Lab): number {
  // At first the journal has no tables.
  return ignoringErrors(() => lab.query('SELECT count(*) FROM events')[0]) ?? 0;
}

/** A real full disk needs the right to mount one. */
export const hasSmallDisk = mayMount();

/** After these the run needs a resume. */
export const ending: Record<string, Fault> = {
  'kill the command': signalled('SIGKILL'),
  'kill the owner': killOwner(false),
  'kill the owner and its supervisor': killOwner(true),
  stop,
  interrupt: signalled('SIGINT'),
  ...(hasSmallDisk && { 'fill the disk': fillDisk }),
};

/** The run is to go on through these. */
export const passing: Record<string, Fault> = { 'suspend the command': suspend, 'lock the journal': lockJournal };

/** What `agent.sh` does to itself, when it finds the folder of that name. */
export const OF_AGENTS = ['escape', 'rate-limit', 'overload', 'log-out', 'kill-agent', 'cut-output'];

/** Gives a function that disarms them, and tells which were taken. */
export function arm(lab: Lab, names: string[]): () => string[] {
  for (const name of names) mkdirSync(lab.path('armed', name), { recursive: true });
  return () => {
    const taken = names.filter((name) => !existsSync(lab.path('armed', name)));
    rmSync(lab.path('armed'), { recursive: true, force: true });
    return taken;
  };
}
