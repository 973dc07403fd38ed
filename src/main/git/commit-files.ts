import { randomUUID } from 'node:crypto';
import { createReadStream, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { FanfoldError } from '../../shared/problem.ts';
import { isInside } from '../process/fence-rules.ts';
import { MOST_INPUT_BYTES } from '../process/run-from-shell.ts';
import { DISK_FULL, forEachPaced, inspector, isFileOrLink, namesIn } from './disk.ts';
import { decode, encode, onDisk } from './paths.ts';
import { IDENTITY } from './run-git.ts';
import { runRefs, type Store, storeGit, storePath } from './store.ts';
import { MODE, modeOf } from './trees.ts';

interface FilesCommit {
  runId: string;
  parent?: string;
  message: string;
  dir: string;
  /** The paths to take from `dir`, each with its mode if git has worked it out. Those not on disk are deleted. */
  paths: Map<string, string | undefined>;
}

interface Found {
  path: string;
  mode: string;
  size: number;
  isLink: boolean;
}

/** A stream costs more to set up than a smaller file costs to read. */
const STREAM_FROM = 64 * 1024;

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

function readWhole({ top }: Store, dir: string, { path, isLink }: Found): Buffer {
  if (!isLink) return readFileSync(onDisk(dir, path));
  // A link into the clone means the same place in the repository.
  const target = decode(readlinkSync(onDisk(dir, path), 'buffer'));
  return encode(isInside(dir, target) ? top + target.slice(dir.length) : target);
}

async function* contentOf(file: string | Buffer, size: number): AsyncGenerator<Buffer> {
  let read = 0;
  for await (const chunk of createReadStream(file, { end: size - 1 })) {
    read += chunk.length;
    yield chunk;
  }
  if (read < size) throw new FanfoldError('workspace', { message: `${file} changed while it was being saved.` });
}

/** Commits files on top of `parent`, pinned and flushed. It reads no index, so the cost follows the change. */
export async function commitFiles(store: Store, { runId, parent, message, dir, paths }: FilesCommit): Promise<string> {
  if (paths.size === 0 && parent) return parent;
  const inspect = inspector(dir);
  const deleted: string[] = [];
  const files: Found[] = [];
  await forEachPaced(paths, ([path, knownMode]) => {
    const stats = inspect(path);
    if (!isFileOrLink(stats)) return void deleted.push(path);
    const mode = knownMode && knownMode !== MODE.none ? knownMode : modeOf(stats);
    files.push({ path, mode, size: stats.size, isLink: stats.isSymbolicLink() });
  });

  // `fast-import` writes the blobs, the trees, the commit and the ref in one process.
  async function* script(): AsyncGenerator<Buffer> {
    yield encode(
      [
        `commit ${runRefs(runId)}/${randomUUID()}`,
        'mark :1',
        `committer ${IDENTITY.name} <${IDENTITY.email}> now`,
        `data ${Buffer.byteLength(message) + 1}\n${message}`,
        ...(parent ? [`from ${parent}`] : []),
        deleted.map((path) => `D ${quote(path)}\n`).join(''),
      ].join('\n'),
    );
    for (const file of files) {
      const { path, mode, size } = file;
      const whole = size < STREAM_FROM ? readWhole(store, dir, file) : undefined;
      yield encode(`M ${mode} inline ${quote(path)}\ndata ${whole?.length ?? size}\n`);
      yield* whole ? [whole] : contentOf(onDisk(dir, path), size);
      yield Buffer.from('\n');
    }
    yield Buffer.from('\nget-mark :1\ndone\n');
  }
  // Input that is whole lets git start from a shell that is waiting.
  const isSmall = files.reduce((sum, { path, size }) => sum + path.length + size + 64, 0) < MOST_INPUT_BYTES / 2;
  try {
    const input = isSmall ? await buffer(script()) : script();
    return await storeGit(store).text(['fast-import', '--quiet', '--done', '--date-format=now'], { input });
  } catch (error) {
    if (error instanceof FanfoldError && error.message === DISK_FULL) removeHalfWrittenPacks(store);
    throw error;
  }
}

/** Git leaves them, and they hold the last of the room. One may be another task's, whose save is then tried again too. */
function removeHalfWrittenPacks(store: Store): void {
  const packs = storePath(store, 'objects', 'pack');
  for (const name of namesIn(packs)) if (name.startsWith('tmp_')) rmSync(join(packs, name), { force: true });
}
