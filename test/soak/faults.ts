import { type ChildProcess, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import type { Ended, Lab } from '../support/lab.ts';
import { mayMount } from '../support/small-disk.ts';

/** The `fanfold` command. The run's owner is its child. */
interface Command {
  child: ChildProcess;
  ended: Promise<Ended>;
}

/** Strikes a live run, waits for its process to end and clears up. Tells whether it came in time. */
type Fault = (lab: Lab, owner: Command) => Promise<boolean>;

const isAlive = ({ child }: Command) => child.exitCode === null && child.signalCode === null;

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

const kill = (signal: string, pid: number | string) => spawnSync('kill', [`-${signal}`, String(pid)]).status === 0;

function killOwner(withHelpers: boolean): Fault {
  return async (lab, { ended }) => {
    const pid = lab.ownerPid();
    if (pid !== undefined && kill('STOP', pid)) {
      const helpers =
        spawnSync('cat', [`/proc/${pid}/task/${pid}/children`])
          .stdout.toString()
          .match(/\d+/g) ?? [];
      for (const each of [...(withHelpers ? helpers : []), pid]) kill('KILL', each);
    }
    return (await ended).json?.status === 'interrupted';
  };
}

/** As Ctrl-Z. The run has to end by itself meanwhile. */
const suspend: Fault = async (lab, command) => {
  const wasLive = isAlive(command) && command.child.kill('SIGSTOP');
  await expect.poll(lab.owners).toEqual([]);
  command.child.kill('SIGCONT');
  await command.ended;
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
  const { stdout, stderr } = await command.ended;
  if (/database is locked|SQLITE_BUSY/.test(stdout + stderr)) throw new Error(`A lock error was shown: ${stderr}`);
  return wasLive;
};

const fillDisk: Fault = async (lab, command) => {
  const filler = lab.path('disk', 'filler');
  spawnSync('sh', ['-c', 'cat /dev/zero > "$0"', filler]);
  const { code, json } = await command.ended;
  rmSync(filler);
  for (const { error } of json?.tasks ?? []) {
    if (['git', 'workspace', 'internal'].includes(error?.code)) expect(error.message).toContain('The disk is full.');
  }
  return code !== 0;
};

/** A real full disk needs the right to mount one. */
export const hasSmallDisk = mayMount();

export const faults: Record<string, Fault> = {
  'kill the command': signalled('SIGKILL'),
  'kill the owner': killOwner(false),
  'kill the owner and its supervisor': killOwner(true),
  'suspend the command': suspend,
  stop,
  interrupt: signalled('SIGINT'),
  'kill an agent': armed('kill-agent'),
  'cut output mid-line': armed('cut-output'),
  'lock the journal': lockJournal,
  ...(hasSmallDisk && { 'fill the disk': fillDisk }),
};
