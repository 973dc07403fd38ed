import { setTimeout as sleep } from 'node:timers/promises';
import { type ProcessInfo, processTable } from './process-table.ts';

const GRACE_MS = 2000;
// SIGKILL does nothing to a process that is stuck in the kernel, as on a dead network drive.
const GIVE_UP_MS = 20_000;
const MAX_UNSETTLED_LOOKS = 10;

/** The processes of one attempt, as far as they are known. */
export interface Family {
  marker: string;
  /** The first process, which leads a session of its own. */
  leader?: number;
  /** Start times by pid. A member stays one when it loses its parent and its marker. */
  members: Map<number, string>;
}

export function newFamily(marker: string, leader?: number): Family {
  return { marker, leader, members: new Map() };
}

/** Finds the members by ancestry, starting from those known and those `marked`, and remembers them. */
export function traceFamily(family: Family, all: ProcessInfo[], marked = new Set<number>()): ProcessInfo[] {
  const others = all.filter(({ pid }) => pid !== process.pid);
  const children = Map.groupBy(others, ({ parent }) => parent);
  const sessions = Map.groupBy(others, ({ leader }) => leader);
  const found = new Set(
    others.filter(
      ({ pid, leader, started }) => leader === family.leader || marked.has(pid) || family.members.get(pid) === started,
    ),
  );
  // All in a session that a member leads descend from it, also those whose parents are gone.
  for (const { pid } of found) {
    for (const relative of [...(children.get(pid) ?? []), ...(sessions.get(pid) ?? [])]) found.add(relative);
  }
  family.members = new Map([...found].map(({ pid, started }) => [pid, started]));
  return [...found];
}

function findFamily(family: Family): { alive: ProcessInfo[]; unsettled: boolean } {
  const all = processTable.list();
  // A leader is known only to the processes that it descends from, so no member is older than this one.
  const earliest = (family.leader && all.find(({ pid }) => pid === process.pid)?.tick) || 0;
  const marked = new Set<number>();
  const unread = new Map<number, ProcessInfo>();
  for (const info of all.filter(({ tick = 0 }) => tick >= earliest)) {
    const reading = processTable.markerOf(info);
    if (reading === 'unsettled') unread.set(info.pid, info);
    else if (reading.marker === family.marker) marked.add(info.pid);
  }
  // Some program is always starting. One whose session has a leader that could be read belongs where that does.
  const isKnown = (pid: number): boolean => !unread.has(pid) && all.some((info) => info.pid === pid);
  const unsettled = [...unread.values()].some(({ leader }) => !isKnown(leader));
  return { alive: traceFamily(family, all, marked), unsettled };
}

/** False if the process belongs to another user. */
export function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EPERM';
  }
}

/** Ends every process of the family. Resolves to the pids of those that cannot be ended. */
export async function endFamily(family: Family): Promise<number[]> {
  const began = performance.now();
  const asked = new Set<number>();
  const foreign = new Set<number>();
  for (let look = 0; ; look++) {
    const { alive, unsettled } = findFamily(family);
    const left = alive.filter(({ pid }) => !foreign.has(pid));
    const elapsed = performance.now() - began;
    const settled = !unsettled || look >= MAX_UNSETTLED_LOOKS;
    if ((left.length === 0 && settled) || elapsed > GIVE_UP_MS) return alive.map(({ pid }) => pid);

    const isFirstRound = asked.size === 0;
    for (const { pid, parent } of left) {
      // What a process starts after it was asked to end is its cleaning up, which gets the grace too.
      const shouldAsk = !asked.has(pid) && (isFirstRound || !family.members.has(parent));
      const signal = elapsed > GRACE_MS ? 'SIGKILL' : shouldAsk ? 'SIGTERM' : undefined;
      if (!signal) continue;
      asked.add(pid);
      if (!send(pid, signal)) foreign.add(pid);
    }
    await sleep(Math.min(5 * (look + 1), 100));
  }
}

/** Ends whatever is left of an attempt whose owner died. Works from any process. */
export async function sweepMarker(marker: string): Promise<void> {
  await endFamily(newFamily(marker));
}
