// What a run's owner and a worker say to each other. Both are of one version, since that is in the name of their queue.
//
// Temporal carries a `Dispatch`, `Progress` and a `Reply`. The exchange carries the `Order` and the `Result`. An attempt
// has ended when its result is in the exchange, whatever Temporal says of its activity.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Pool } from '../../shared/agents/pools.ts';
import type { Budget, Spend } from '../../shared/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { AttemptEnd, AttemptEvent, AttemptRef, AttemptSpec } from '../executor/executor.ts';
import { readParcels, writeParcel } from '../git/parcel.ts';
import { safeName } from '../git/paths.ts';
import type { SourceNotes } from '../git/source-notes.ts';
import { runRefs, type Store } from '../git/store.ts';
import type { SessionFiles } from '../harness/sessions.ts';
import { packageRoot } from '../process/package-paths.ts';

export const VERSION: string = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')).version;

/** Any worker of this version takes from it. */
export const sharedQueue = ({ queue }: Pool): string => `${queue}/v${VERSION}`;
/** One worker's own. It is also the id of the activity by which that worker says that it is there. */
export const ownQueue = ({ queue }: Pool, worker: string): string => `${queue}/worker/${worker}`;
/** The type of that activity. */
export const PRESENCE = 'fanfoldWorker';

/** The input of an attempt's activity. */
export interface Dispatch extends AttemptRef {
  /** The name of the repository's folder, by which a worker keeps its clones. */
  repository: string;
  base: string;
  replaces?: string;
  /** The most that it may spend until its owner says otherwise. */
  share?: Budget;
  /** How long it may wait for a slot at the worker that takes it. */
  waitMs: number;
  /** How long Temporal waits for a silent worker. */
  timeoutS: number;
}

export interface Order {
  spec: AttemptSpec;
  /** The repository's path on the owner's machine, which a prompt may name. */
  top: string;
  bin?: string;
  /** The names of the agent's variables. */
  env: string[];
  /** The folders in which the user has packages installed. */
  installed: string[];
  notes: SourceNotes;
  /** The files of the session that it continues. */
  session?: SessionFiles;
}

/** What an attempt has reported, beside its transcript. Of `spend` there is only the latest. */
export type Fact = Extract<AttemptEvent, { type: 'launching' | 'session' | 'spend' | 'payer' | 'warning' }>;

/** The details of each heartbeat. */
export interface Progress {
  facts: Fact[];
  /** The transcript's latest records, and the number of the first. */
  records: TranscriptRecord[];
  from: number;
  share?: Budget;
  /** Why it cannot go on at present. */
  waiting?: string;
}

/** How the activity ends. After `declined`, nothing has run. */
export interface Reply {
  /** `late`: the attempt that this one `replaces` has a result after all. */
  declined?: 'busy' | 'no_agent' | 'no_exchange' | 'late';
  /** Why the exchange would not take the result. The worker keeps it, and offers it again every minute. */
  refused?: { message: string; spend?: Spend };
}

export interface Result {
  facts: Fact[];
  end: AttemptEnd;
  session?: SessionFiles;
}

/** What an owner can ask of one worker. Each is an activity on its own queue. */
export interface Asks {
  /** Records of a transcript that the heartbeats have passed by. */
  read(id: string, from: number): Promise<TranscriptRecord[]>;
  setShares(shares: [id: string, share: Budget][]): Promise<void>;
  holds(id: string): Promise<boolean>;
  changedFiles(id: string): Promise<string[] | undefined>;
  /** Ends the attempt. True if a result is still to come. */
  finish(id: string): Promise<boolean>;
}

/** The refs under this name hold the run's snapshot, and stay until `gc`, so that later runs send only what is new. */
export const baseRefs = (runId: string): string => `${runRefs(runId)}/base`;
export const attemptRefs = ({ runId, id }: AttemptRef): string => `${runRefs(runId)}/${safeName(id)}`;
export const orderRef = (attempt: AttemptRef): string => `${attemptRefs(attempt)}/order`;
export const resultRef = (attempt: AttemptRef): string => `${attemptRefs(attempt)}/result`;

const keptCommits = (kept: AttemptEnd['kept']): (string | undefined)[] => [
  kept?.ignored,
  kept?.git?.dir,
  kept?.git?.left?.files,
  kept?.git?.left?.anchor,
];

/** `earlier` is a snapshot that the exchange has. Git leaves its files out of a push only if it is a parent of something in it. */
export function writeOrder(store: Store, order: Order, earlier: string | undefined): Promise<void> {
  const { place } = order.spec;
  const commits =
    place.kind === 'clone' ? [place.from, place.base, place.after?.commit, ...keptCommits(place.after?.kept)] : [];
  return writeParcel(store, orderRef(order.spec), { 'order.json': JSON.stringify(order) }, [...commits, earlier]);
}

export async function readOrder(store: Store, attempt: AttemptRef): Promise<{ order?: Order; hasResult: boolean }> {
  const [order, result] = await readParcels(store, [`${orderRef(attempt)}:order.json`, resultRef(attempt)]);
  return { order: order && JSON.parse(order.toString()), hasResult: result !== undefined };
}

export function writeResult(store: Store, attempt: AttemptRef, result: Result, transcript: Buffer): Promise<void> {
  const files = { 'result.json': JSON.stringify(result), 'transcript.jsonl': transcript };
  return writeParcel(store, resultRef(attempt), files, [result.end.commit, ...keptCommits(result.end.kept)]);
}

/** From the store, so only if it has been fetched. */
export async function readResult(
  store: Store,
  attempt: AttemptRef,
): Promise<(Result & { transcript: string }) | undefined> {
  const names = ['result.json', 'transcript.jsonl'].map((name) => `${resultRef(attempt)}:${name}`);
  const [result, transcript] = await readParcels(store, names);
  return result && { ...JSON.parse(result.toString()), transcript: transcript?.toString() ?? '' };
}
