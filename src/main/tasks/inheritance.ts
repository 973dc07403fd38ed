// What a run may take over from an earlier one. It is kept in the new run's own folder, with the transcripts and
// pins that go with it, so that it outlives the earlier run.
import { copyFile, link, mkdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { CandidateChoice, Kept, LeafInfo, ReusedLeaf, TaskMessage } from '../../shared/run/model/events.ts';
import { plannedTask } from '../../shared/run/model/groups.ts';
import type { Candidate, Run, TaskState } from '../../shared/run/model/state.ts';
import { runDir, transcriptFile } from '../storage/data-folder.ts';
import { hashOf } from '../storage/hash.ts';

export interface Offer extends ReusedLeaf {
  leaf: LeafInfo;
  /** The code that it left. */
  commit?: string;
  kept?: Kept;
}

/** What a person did for a task. */
export interface Guidance {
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

export interface Inheritance {
  offers: Offer[];
  guidance: Guidance[];
}

/** Tells a plan's task by its name and its prompt as written, whatever its inputs are. */
export function askedOf(run: Run, task: TaskState): string | undefined {
  const planned = plannedTask(run, task);
  return planned?.kind === 'agent' ? hashOf([task.itemKey ?? task.id, planned.prompt]) : undefined;
}

function inheritanceFile(home: string, runId: string): string {
  return join(runDir(home, runId), 'reusable', 'leaves.json');
}

/** Where a transcript waits until its leaf is taken over. */
export function offeredTranscript(home: string, runId: string, leafId: string): string {
  return join(dirname(inheritanceFile(home, runId)), basename(transcriptFile(home, runId, leafId)));
}

export async function readInheritance(home: string, runId: string): Promise<Inheritance> {
  return JSON.parse(await readFile(inheritanceFile(home, runId), 'utf8'));
}

export async function writeInheritance(home: string, runId: string, inheritance: Inheritance): Promise<void> {
  const file = inheritanceFile(home, runId);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, JSON.stringify(inheritance));
}

/** A finished leaf's transcript never changes, so a link will do. One that is missing is no reason to pay again. */
export async function shareTranscript(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await link(from, to)
    .catch((error) => (error.code === 'EEXIST' ? undefined : copyFile(from, to)))
    .catch(() => undefined);
}
