import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { FileChange } from '../../shared/changes.ts';
import { explainingDiskErrors, writeFlushed } from './disk.ts';
import { splitFields } from './paths.ts';
import { type Store, storeGit } from './store.ts';
import { type Difference, MODE, parseRaw } from './trees.ts';

const DIFF = ['diff-tree', '-r', '-M', '--no-ext-diff', '--no-textconv'];
const PATCH = [...DIFF, '-p', '--binary', '--full-index'];
/** One process prints both: the list of files, an empty field, then the patch. */
const LISTED_PATCH = [...PATCH, '-z', '--raw'];

type ListedFile = Omit<FileChange, 'additions' | 'deletions' | 'binary'>;

export async function listChanges(store: Store, from: string, to: string): Promise<FileChange[]> {
  if (from === to) return [];
  // Git takes a larger file for binary without reading it into memory.
  const config = { 'core.bigFileThreshold': '32m' };
  const fields = await storeGit(store).fields([...DIFF, '-z', '--raw', '--numstat', from, to], { config });
  const { changes, end } = parseRaw(fields);
  let at = end;
  return changes.map((change) => {
    const [additions, deletions] = (fields[at] ?? '').split('\t');
    // A rename's counts are followed by its two paths.
    at += change.oldPath ? 3 : 1;
    return {
      ...listed(change),
      additions: Number(additions) || 0,
      deletions: Number(deletions) || 0,
      binary: additions === '-',
    };
  });
}

function listed({ path, oldPath, from, to }: Difference & { oldPath?: string }): ListedFile {
  return {
    path,
    ...(oldPath && { oldPath }),
    status: oldPath ? 'renamed' : !from ? 'added' : !to ? 'deleted' : 'modified',
    oldMode: from?.mode ?? MODE.none,
    newMode: to?.mode ?? MODE.none,
  };
}

/** The patch and its files, in the same order. Git is stopped once the patch has passed `mostBytes`. */
export async function readListedPatch(
  store: Store,
  from: string,
  to: string,
  mostBytes = Infinity,
): Promise<{ files: { file: ListedFile; oldBlob?: string; newBlob?: string }[]; patch: Buffer; isCut: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  let patchAt = Infinity;
  for await (const chunk of from === to ? [] : storeGit(store).stream([...LISTED_PATCH, from, to])) {
    if (patchAt === Infinity) {
      // The two NULs may lie either side of a chunk's edge.
      const before = chunks.at(-1)?.subarray(-1) ?? Buffer.alloc(0);
      const end = Buffer.concat([before, chunk]).indexOf('\0\0');
      if (end !== -1) patchAt = size - before.length + end + 2;
    }
    chunks.push(chunk);
    size += chunk.length;
    if (size - patchAt > mostBytes) break;
  }
  const output = Buffer.concat(chunks);
  const { changes } = parseRaw(splitFields(output.subarray(0, patchAt - 1)));
  return {
    files: changes.map((change) => ({ file: listed(change), oldBlob: change.from?.id, newBlob: change.to?.id })),
    patch: output.subarray(patchAt),
    isCut: size - patchAt > mostBytes,
  };
}

/**
 * Writes the patch between two commits, whole or not at all, and returns its paths (a rename's new one).
 * No change makes no file.
 */
export function writePatch(store: Store, from: string, to: string, file: string): Promise<string[]> {
  return explainingDiskErrors(async () => {
    return from === to ? [] : saveListedPatch(storeGit(store).stream([...LISTED_PATCH, from, to]), file);
  });
}

async function saveListedPatch(output: AsyncGenerator<Buffer>, file: string): Promise<string[]> {
  let head = Buffer.alloc(0);
  while (!head.includes('\0\0')) {
    const { done, value } = await output.next();
    if (done) return [];
    head = Buffer.concat([head, value]);
  }
  const patchAt = head.indexOf('\0\0') + 2;
  async function* patch(): AsyncGenerator<Buffer> {
    yield head.subarray(patchAt);
    yield* output;
  }
  try {
    mkdirSync(dirname(file), { recursive: true });
    await writeFlushed(file, `${file}.partial`, patch());
  } finally {
    // Ends git, if the writing failed.
    await output.return(undefined);
  }
  return parseRaw(splitFields(head.subarray(0, patchAt - 1))).changes.map(({ path }) => path);
}

export async function readPatch(store: Store, from: string, to: string): Promise<Uint8Array> {
  return from === to ? new Uint8Array() : storeGit(store).bytes([...PATCH, from, to]);
}
