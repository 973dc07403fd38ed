import { randomUUID } from 'node:crypto';
import { createReadStream, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { FanfoldError } from '../../shared/problem.ts';
import { DISK_FULL, forEachPaced, inspector, isFileOrLink, namesIn } from './disk.ts';
import { encode, onDisk } from './paths.ts';
import { IDENTITY } from './run-git.ts';
import { runRefs, type Store, storeGit, storePath } from './store.ts';
import { MODE } from './trees.ts';

interface FilesCommit {
  runId: string;
  parent: string;
  message: string;
  dir: string;
  /** The paths to take from `dir`, each with its mode if git has worked it out. Those not on disk are deleted. */
  paths: Map<string, string | undefined>;
}

/** A stream costs more to set up than a smaller file costs to read. */
const STREAM_FROM = 64 * 1024;

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

async function* contentOf(file: string | Buffer, size: number): AsyncGenerator<Buffer> {
  let read = 0;
  for await (const chunk of createReadStream(file, { end: size - 1 })) {
    read += chunk.length;
    yield chunk;
  }
  if (read < size) throw new FanfoldError('workspace', { message: `${file} changed while it was being saved.` });
}

async function joined(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all: Buffer[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

/**
 * Commits files on top of `parent`, pinned and flushed. `fast-import` writes the blobs, the trees, the commit and
 * the ref in one process, and reads no index, so the cost follows the change and not the repository.
 */
export async function commitFiles(store: Store, { runId, parent, message, dir, paths }: FilesCommit): Promise<string> {
  if (paths.size === 0) return parent;
  const inspect = inspector(dir);
  const deletions: string[] = [];
  const files: { path: string; mode: string; size: number; isLink: boolean }[] = [];
  await forEachPaced(paths, ([path, knownMode]) => {
    const stats = inspect(path);
    if (!isFileOrLink(stats)) return void deletions.push(`D ${quote(path)}\n`);
    const isLink = stats.isSymbolicLink();
    const mode = isLink ? MODE.link : stats.mode & 0o100 ? MODE.program : MODE.file;
    files.push({ path, mode: knownMode && knownMode !== MODE.none ? knownMode : mode, size: stats.size, isLink });
  });

  async function* script(): AsyncGenerator<Buffer> {
    yield encode(
      [
        `commit ${runRefs(runId)}/${randomUUID()}`,
        'mark :1',
        `committer ${IDENTITY.name} <${IDENTITY.email}> now`,
        `data ${Buffer.byteLength(message) + 1}\n${message}`,
        `from ${parent}`,
        deletions.join(''),
      ].join('\n'),
    );
    for (const { path, mode, size, isLink } of files) {
      const file = onDisk(dir, path);
      const whole = isLink ? readlinkSync(file, 'buffer') : size < STREAM_FROM ? readFileSync(file) : undefined;
      yield encode(`M ${mode} inline ${quote(path)}\ndata ${whole?.length ?? size}\n`);
      yield* whole ? [whole] : contentOf(file, size);
      yield Buffer.from('\n');
    }
    yield Buffer.from('\nget-mark :1\ndone\n');
  }
  try {
    const isSmall = files.reduce((sum, { size }) => sum + size, 0) < STREAM_FROM;
    const input = isSmall ? await joined(script()) : script();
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
