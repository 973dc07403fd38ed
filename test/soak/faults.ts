import { type ChildProcess, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import type { Ended, Lab } from '../support/lab.ts';
import { mayMount } from '../support/small-disk.ts';

interface Owner {
  child: ChildProcess;
  ended: Promise<Ended>;
}

/** Strikes a live run, waits for its process to end and clears up. Tells whether it came in time. */
type Fault = (lab: Lab, owner: Owner) => Promise<boolean>;

const isAlive = ({ child }: Owner) => child.exitCode === null && child.signalCode === null;

function signalled(signal: NodeJS.Signals): Fault {
  return async (_lab, { child, ended }) => {
    child.kill(signal);
    const end = await ended;
    return end.signal === signal || end.json?.status === 'interrupted';
  };
}

function armed(name: string): Fault {
  return async (lab, { ended }) => {
    const trigger = lab.path('armed', name);
    mkdirSync(trigger, { recursive: true });
    await ended;
    const wasTaken = !existsSync(trigger);
    rmSync(trigger, { recursive: true, force: true });
    return wasTaken;
  };
}

const killWithHelpers: Fault = async (lab, owner) => {
  if (!isAlive(owner)) return false;
  const { pid } = owner.child;
  owner.child.kill('SIGSTOP');
  for (const helper of readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []) {
    spawnSync('kill', ['-9', helper]);
  }
  return signalled('SIGKILL')(lab, owner);
};

const lockJournal: Fault = async (lab, owner) => {
  const db = new Database(join(lab.env.FANFOLD_HOME, 'journal.db'), { timeout: 30_000 });
  db.exec('BEGIN IMMEDIATE');
  await sleep(400);
  const wasLive = isAlive(owner);
  db.close();
  const { stdout, stderr } = await owner.ended;
  if (/database is locked|SQLITE_BUSY/.test(stdout + stderr)) throw new Error(`A lock error was shown: ${stderr}`);
  return wasLive;
};

const fillDisk: Fault = async (lab, owner) => {
  const filler = lab.path('disk', 'filler');
  spawnSync('sh', ['-c', 'cat /dev/zero > "$0"', filler]);
  const { code, json } = await owner.ended;
  rmSync(filler);
  for (const { error } of json?.tasks ?? []) {
    if (['git', 'workspace', 'internal'].includes(error?.code)) expect(error.message).toContain('The disk is full.');
  }
  return code !== 0;
};

/** A real full disk needs the right to mount one. */
export const hasSmallDisk = mayMount();

export const faults: Record<string, Fault> = {
  'kill the engine': signalled('SIGKILL'),
  'kill the engine and its supervisor': killWithHelpers,
  interrupt: signalled('SIGINT'),
  'kill an agent': armed('kill-agent'),
  'cut output mid-line': armed('cut-output'),
  'lock the journal': lockJournal,
  ...(hasSmallDisk && { 'fill the disk': fillDisk }),
};
