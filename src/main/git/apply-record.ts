import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { FanfoldError } from '../../shared/problem.ts';
import { flushFolder, namesIn, readIfAny } from './disk.ts';
import { safeName } from './paths.ts';
import type { Store } from './store.ts';

/** Git records only whether a file is executable, so the permission bits are kept here. */
const Version = z.object({ mode: z.string(), id: z.string(), permissions: z.number().optional() });
export type Version = z.output<typeof Version>;

const Step = z.object({ path: z.string(), from: Version.optional(), to: Version.optional() });
export type Step = z.output<typeof Step>;

/** A change to the working tree, with all that is needed to take it back. */
const Rewrite = z.object({
  before: z.string(),
  after: z.string(),
  steps: z.array(Step),
  /** The folders around the steps that existed before, with their permission bits. */
  folders: z.array(z.tuple([z.string(), z.number()])),
});
export type Rewrite = z.output<typeof Rewrite>;

const ApplyRecord = z.object({
  applyId: z.string(),
  at: z.number(),
  state: z.enum(['applying', 'applied', 'undoing', 'undone']),
  apply: Rewrite,
  undo: Rewrite.optional(),
});
export type ApplyRecord = z.output<typeof ApplyRecord>;

export const isOpen = ({ state }: ApplyRecord): boolean => state === 'applying' || state === 'undoing';

const folderOf = (store: Store): string => join(store.dir, 'applies');

export function recordPath(store: Store, applyId: string): string {
  return join(folderOf(store), `${safeName(applyId)}.json`);
}

function parse(file: string): ApplyRecord | undefined {
  const text = readIfAny(file);
  if (text === undefined) return undefined;
  try {
    return ApplyRecord.parse(JSON.parse(text));
  } catch (cause) {
    throw new FanfoldError('journal', {
      message: `The record of an apply, ${file}, is damaged.`,
      next: 'Check your working tree with `git status`, then move that file away.',
      cause,
    });
  }
}

export function readRecord(store: Store, applyId: string): ApplyRecord | undefined {
  return parse(recordPath(store, applyId));
}

/** Oldest first. */
export function readRecords(store: Store): ApplyRecord[] {
  return namesIn(folderOf(store))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => parse(join(folderOf(store), name)) ?? [])
    .sort((a, b) => a.at - b.at);
}

export async function writeRecord(store: Store, record: ApplyRecord): Promise<void> {
  mkdirSync(folderOf(store), { recursive: true });
  await writeFileAtomic(recordPath(store, record.applyId), JSON.stringify(record));
  await flushFolder(folderOf(store));
}
