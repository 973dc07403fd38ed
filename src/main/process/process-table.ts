// The list of running processes, read as each platform allows.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { ignoringErrors } from '../../shared/problem.ts';
import { processSource } from './platform.ts';

export const MARKER_VARIABLE = 'FANFOLD_ATTEMPT';

/** A process that is alive. A zombie is not. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The pid that leads its session (on macOS, its group). */
  leader: number;
  /** Differs between two processes that had the same pid, also across a reboot. */
  started: string;
  /** Linux only: its start in clock ticks since boot. The markers of older processes need not be read. */
  tick?: number;
}

/** `starting`: the process is in the middle of starting a program, so ask again. */
type MarkerReading = { marker: string | undefined } | 'starting';

interface ProcessTable {
  list(): ProcessInfo[];
  find(pid: number): ProcessInfo | undefined;
  markerOf(info: ProcessInfo): MarkerReading;
  /** How often it is affordable to list all processes while a call runs. */
  watchMs: number;
}

/** Undefined if the process is gone, or belongs to another user. */
function readProc(path: string): string | undefined {
  // As UTF-8, which Node reads without allocating a buffer for each of hundreds of tiny files.
  return ignoringErrors(() => readFileSync(`/proc/${path}`, 'utf8'));
}

/** Looks up the fields of /proc/PID/stat by their numbers in proc(5). */
function readStat(pid: number): ((field: number) => string) | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The second field is the program's name, which may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (field) => fields[field - 3] ?? '';
}

/** Pid 2 is the parent of all kernel threads, except in a container. The flag marks a kernel thread. */
const KTHREADD = 2;
const PF_KTHREAD = 0x200000;

function linuxTable(): ProcessTable {
  const seesKernel = (Number(readStat(KTHREADD)?.(9)) & PF_KTHREAD) !== 0;
  const boot = readProc('sys/kernel/random/boot_id')?.trim() ?? '';

  function find(pid: number): ProcessInfo | undefined {
    const stat = readStat(pid);
    if (!stat) return undefined;
    const [state, threads, tick] = [stat(3), Number(stat(20)), Number(stat(22))];
    if (state === 'X' || (state === 'Z' && threads <= 1)) return undefined;
    return { pid, parent: Number(stat(4)), leader: Number(stat(6)), started: `${boot}/${tick}`, tick };
  }

  return {
    find,
    watchMs: 1000,
    list() {
      const seen = new Map<string, ProcessInfo | undefined>();
      // A daemon can fork and exit between the listing and the reading, so list again for newcomers.
      for (let pass = 0; pass < 5; pass++) {
        const fresh = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && !seen.has(name));
        if (fresh.length === 0) break;
        // Kernel threads are often most of the list, and are skipped. They are read after the listing, since a
        // process may have reused the pid of one.
        const kernelThreads = new Set(seesKernel ? readProc(`${KTHREADD}/task/${KTHREADD}/children`)?.split(' ') : []);
        for (const name of fresh) seen.set(name, kernelThreads.has(name) ? undefined : find(Number(name)));
      }
      return [...seen.values()].filter((info) => info !== undefined);
    },
    markerOf({ pid }) {
      const environment = readProc(`${pid}/environ`);
      if (environment === '') {
        const stat = readStat(pid);
        const hasMemory = stat !== undefined && stat(23) !== '0';
        if (hasMemory && (stat(51) === '0' || stat(50) !== stat(51))) return 'starting';
      }
      const entry = environment?.split('\0').find((pair) => pair.startsWith(`${MARKER_VARIABLE}=`));
      return { marker: entry?.slice(MARKER_VARIABLE.length + 1) };
    },
  };
}

/** None if the program fails, as ps does when no process matches. */
function linesOf(file: string, args: string[], env?: NodeJS.ProcessEnv): string[] {
  const options = { env, maxBuffer: 256 * 1024 * 1024, windowsHide: true, encoding: 'utf8' } as const;
  const output = ignoringErrors(() => execFileSync(file, args, { ...options, stdio: ['ignore', 'pipe', 'ignore'] }));
  return output?.split('\n') ?? [];
}

function psTable(): ProcessTable {
  const markers = new WeakMap<ProcessInfo, string | undefined>();
  const markerPattern = new RegExp(` ${MARKER_VARIABLE}=(\\S+)`);

  function query(selection: string[]): ProcessInfo[] {
    const args = [...selection, '-Eww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
    return linesOf('/bin/ps', args, { LC_ALL: 'C', TZ: 'UTC' }).flatMap((line) => {
      const [, pid, parent, leader, state, started] = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(.{24})/.exec(line) ?? [];
      if (!started || state?.startsWith('Z')) return [];
      const info = { pid: Number(pid), parent: Number(parent), leader: Number(leader), started };
      markers.set(info, markerPattern.exec(line)?.[1]);
      return [info];
    });
  }

  return {
    list: () => query(['-ax']),
    find: (pid) => query(['-p', String(pid)])[0],
    markerOf: (info) => ({ marker: markers.get(info) }),
    watchMs: 2000,
  };
}

function windowsTable(): ProcessTable {
  function query(filter: string): ProcessInfo[] {
    const row = '"$($_.ProcessId) $($_.ParentProcessId) $($_.CreationDate.ToFileTimeUtc())"';
    const script = `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object { ${row} }`;
    const encoded = Buffer.from(script, 'utf16le').toString('base64');
    const all = linesOf('powershell.exe', ['-NoProfile', '-EncodedCommand', encoded]).flatMap((line) => {
      const [pid, parent, started] = line.trim().split(' ');
      return started ? [{ pid: Number(pid), parent: Number(parent), leader: Number(pid), started }] : [];
    });
    // Windows keeps the pid of a dead parent, which a younger process may have taken since.
    const starts = new Map(all.map(({ pid, started }) => [pid, started]));
    return all.map((info) => ((starts.get(info.parent) ?? '') > info.started ? { ...info, parent: 0 } : info));
  }

  return {
    list: () => query(''),
    find: (pid) => query(`-Filter 'ProcessId=${pid}'`)[0],
    markerOf: () => ({ marker: undefined }),
    watchMs: 10_000,
  };
}

export const processTable: ProcessTable = { proc: linuxTable, ps: psTable, cim: windowsTable }[processSource]();
