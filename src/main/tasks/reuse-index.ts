// What a run may take over from an earlier one. It is kept in the new run's own folder, with the transcripts and
// pins that go with it, so that it outlives the earlier run.
import { copyFile, link, mkdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { CandidateChoice, Kept, LeafInfo, ReusedLeaf, TaskMessage } from '../../shared/run/model/events.ts';
import type { Candidate, TaskState } from '../../shared/run/model/state.ts';
import { runDir, transcriptFile } from '../storage/data-folder.ts';
import { hashOf } from '../storage/hash.ts';

export interface ReusableLeaf extends ReusedLeaf {
  leaf: LeafInfo;
  /** The code that it left. */
  commit?: string;
  kept?: Kept;
}

/** A person's messages and choice for a task. */
export interface Steering {
  /** The task's own leaf, or one for each candidate. */
  firstLeafIds: string[];
  /** Those, and the leaves that followed from them. */
  leafIds: string[];
  /** See `askedOf`. */
  asked?: string;
  messages: TaskMessage[];
  candidates?: Candidate[];
  choice?: CandidateChoice;
}

export interface ReuseIndex {
  leaves: ReusableLeaf[];
  steering: Steering[];
}

/** Identifies a plan's task across runs by its id and its prompt as written, whatever its inputs are. */
export function askedOf({ id, spec, item }: TaskState): string | undefined {
  return spec.kind === 'agent' && !spec.call ? hashOf([item?.key ?? id, spec.prompt]) : undefined;
}

function indexFile(home: string, runId: string): string {
  return join(runDir(home, runId), 'reusable', 'index.json');
}

/** Where a transcript waits until its leaf is taken over. */
export function reusableTranscript(home: string, runId: string, leafId: string): string {
  return join(dirname(indexFile(home, runId)), basename(transcriptFile(home, runId, leafId)));
}

export async function readReuseIndex(home: string, runId: string): Promise<ReuseIndex> {
  return JSON.parse(await readFile(indexFile(home, runId), 'utf8'));
}

export async function writeReuseIndex(home: string, runId: string, index: ReuseIndex): Promise<void> {
  const file = indexFile(home, runId);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, JSON.stringify(index));
}

/** A finished leaf's transcript never changes, so a link will do. One that is missing is no reason to pay again. */
export async function shareTranscript(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await link(from, to)
    .catch((error) => (error.code === 'EEXIST' ? undefined : copyFile(from, to)))
    .catch(() => undefined);
}
