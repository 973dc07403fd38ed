import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { FileChange } from '../../shared/changes.ts';
import { explainingDiskErrors } from './disk.ts';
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
  const fields = await storeGit(store).fields([...DIFF, '-z', '--raw', '--numstat', from, to]);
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

/** Writes the patch, whole or not at all, and returns its paths (a rename's new one). No change makes no file. */
export function writePatch(store: Store, from: string, to: string, file: string): Promise<string[]> {
  return explainingDiskErrors(async () => {
    if (from === to) return [];
    const draft = `${file}.partial`;
    let listing = Buffer.alloc(0);
    let handle: FileHandle | undefined;
    try {
      for await (const chunk of storeGit(store).stream([...LISTED_PATCH, from, to])) {
        if (handle) {
          await handle.writeFile(chunk);
          continue;
        }
        listing = Buffer.concat([listing, chunk]);
        const end = listing.indexOf('\0\0');
        if (end === -1) continue;
        mkdirSync(dirname(file), { recursive: true });
        handle = await open(draft, 'w');
        writeFileSync(handle.fd, listing.subarray(end + 2));
        listing = listing.subarray(0, end + 1);
      }
      await handle?.sync();
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    } finally {
      await handle?.close();
    }
    if (handle) renameSync(draft, file);
    return parseRaw(splitFields(listing)).changes.map(({ path }) => path);
  });
}

export async function readPatch(store: Store, from: string, to: string): Promise<Uint8Array> {
  return from === to ? new Uint8Array() : storeGit(store).bytes([...PATCH, from, to]);
}
