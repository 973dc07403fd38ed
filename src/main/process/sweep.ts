// Finds and ends all the processes of an attempt. One belongs to it if it has the attempt's marker in its environment
// or its limits, is in a session that a member leads, or descends from a member. Any of these can be lost, so all are used.
import { setTimeout as sleep } from 'node:timers/promises';
import { limitFor, limitOf } from './limit-mark.ts';
import { type ProcessInfo, processTable } from './process-table.ts';

const GRACE_MS = 2000;
// SIGKILL does nothing to a process that is stuck in the kernel, as on a dead network drive.
const GIVE_UP_MS = 20_000;
const MAX_RESCANS = 10;

/** The known processes of one attempt. */
export interface ProcessTree {
  marker: string;
  /** The first process, which leads a session of its own. */
  leader?: number;
  /** Start times by pid. A process that is recorded here stays a member if it loses its parent and its marker. */
  members: Map<number, string>;
}

export function newProcessTree(marker: string, leader?: number): ProcessTree {
  return { marker, leader, members: new Map() };
}

/** Records and returns the live members: the known ones, those `marked`, and all their descendants. */
export function updateProcessTree(tree: ProcessTree, all: ProcessInfo[], marked = new Set<number>()): ProcessInfo[] {
  const others = all.filter(({ pid }) => pid !== process.pid);
  const children = Map.groupBy(others, ({ parent }) => parent);
  const sessions = Map.groupBy(others, ({ leader }) => leader);
  const found = new Set(
    others.filter(
      ({ pid, leader, started }) => leader === tree.leader || marked.has(pid) || tree.members.get(pid) === started,
    ),
  );
  // Every process in a session descends from its leader, even if the parents in between have exited.
  for (const { pid } of found) {
    for (const descendant of [...(children.get(pid) ?? []), ...(sessions.get(pid) ?? [])]) found.add(descendant);
  }
  tree.members = new Map([...found].map(({ pid, started }) => [pid, started]));
  return [...found];
}

function scanProcessTree(tree: ProcessTree): { alive: ProcessInfo[]; needsRescan: boolean } {
  const all = processTable.list();
  // `leader` is set only in a process that started the tree, so older processes cannot be members and are not read.
  const earliest = (tree.leader && all.find(({ pid }) => pid === process.pid)?.tick) || 0;
  const marked = new Set<number>();
  const limit = limitFor(tree.marker);
  const unread = new Map<number, ProcessInfo>();
  for (const info of all.filter(({ tick = 0 }) => tick >= earliest)) {
    const reading = processTable.markerOf(info);
    if (reading === 'starting') unread.set(info.pid, info);
    else if (reading.marker ? reading.marker === tree.marker : limitOf(info.pid) === limit) marked.add(info.pid);
  }
  // A process that is in the middle of exec has no readable marker. On a busy machine there always is one, so it
  // calls for another scan only if its session's leader, which would tell where it belongs, cannot be read either.
  const isKnown = (pid: number): boolean => !unread.has(pid) && all.some((info) => info.pid === pid);
  const needsRescan = [...unread.values()].some(({ leader }) => !isKnown(leader));
  return { alive: updateProcessTree(tree, all, marked), needsRescan };
}

/** False if the process belongs to another user. */
export function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EPERM';
  }
}

/** Ends every process of the tree. Resolves to the pids of those that cannot be ended. */
export async function endProcessTree(tree: ProcessTree): Promise<number[]> {
  const began = performance.now();
  const signalled = new Set<number>();
  const foreign = new Set<number>();
  for (let scan = 0; ; scan++) {
    const { alive, needsRescan } = scanProcessTree(tree);
    const left = alive.filter(({ pid }) => !foreign.has(pid));
    const elapsed = performance.now() - began;
    const isComplete = !needsRescan || scan >= MAX_RESCANS;
    if ((left.length === 0 && isComplete) || elapsed > GIVE_UP_MS) return alive.map(({ pid }) => pid);

    const isFirstRound = signalled.size === 0;
    for (const { pid, parent } of left) {
      // A child that is started after SIGTERM is probably its parent's clean-up, so it may run for the grace period.
      const needsSignal = !signalled.has(pid) && (isFirstRound || !tree.members.has(parent));
      const signal = elapsed > GRACE_MS ? 'SIGKILL' : needsSignal ? 'SIGTERM' : undefined;
      if (!signal) continue;
      signalled.add(pid);
      if (!send(pid, signal)) foreign.add(pid);
    }
    await sleep(Math.min(5 * (scan + 1), 100));
  }
}

/** Ends whatever is left of an attempt whose owner died. Works from any process. */
export async function sweepMarker(marker: string): Promise<void> {
  await endProcessTree(newProcessTree(marker));
}
