import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { removeAll, writeFlushed } from './disk.ts';
import { safeName } from './paths.ts';
import { Git } from './run-git.ts';
import { temporaryFolder } from './temporary.ts';

/** Where Fanfold keeps the history and the workspaces of the repository at `top`. Plain JSON. */
export interface Store {
  dir: string;
  top: string;
  /** The folder of its clones, if that is not the usual one. */
  clones?: string;
}

/** Outranks every `.gitattributes`, so that the store holds the bytes on disk and never a normalised form. */
export const RAW_ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding !diff !merge\n';

// Git reads the user's attributes and ignore files even with no global configuration.
const CONFIG = `[core]
\tattributesFile = /dev/null
\texcludesFile = /dev/null
\tquotePath = false
\tfsync = objects,reference
\tfsyncMethod = batch
[gc]
\tauto = 0
[maintenance]
\tauto = false
[merge]
\tdirectoryRenames = false
`;

export function storePath(store: Store, ...parts: string[]): string {
  return join(store.dir, 'store.git', ...parts);
}

export function storeGit(store: Store): Git {
  return Git.sealed(storePath(store));
}

export function storeScratch(store: Store): ReturnType<typeof temporaryFolder> {
  return temporaryFolder(join(store.dir, 'tmp'));
}

/** An id's length tells the hash function. */
export function hashNameOf(id: string): string {
  return id.length === 64 ? 'sha256' : 'sha1';
}

/** `like` is any id of the user's repository, if it has one. */
export async function ensureStore(store: Store, like: string | undefined): Promise<void> {
  if (existsSync(storePath(store))) return;
  const format = like ? hashNameOf(like) : await Git.user(store.top).text(['rev-parse', '--show-object-format']);
  // Built aside and moved into place, so that a crash never leaves half a store.
  await using scratch = storeScratch(store);
  const draft = join(scratch.dir, 'store.git');
  mkdirSync(join(draft, 'info'), { recursive: true });
  await Git.sealed(draft).run(['init', '-q', '--bare', '--template=', `--object-format=${format}`]);
  appendFileSync(join(draft, 'config'), CONFIG);
  writeFileSync(join(draft, 'info', 'attributes'), RAW_ATTRIBUTES);
  await rename(draft, storePath(store));
}

/** The refs under this name keep a run's commits. */
export function runRefs(runId: string): string {
  return `refs/fanfold/runs/${safeName(runId)}`;
}

/** The refs under this name keep what an undo needs. */
export function applyRefs(applyId: string): string {
  return `refs/fanfold/applies/${safeName(applyId)}`;
}

/** Writes a ref that keeps an object from being collected. The ref never changes, so it needs no lock. */
export async function pin(store: Store, refs: string, id: string, name = id): Promise<void> {
  const file = storePath(store, refs, name);
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true });
  // Git ignores a name that ends in `.lock`, should a crash leave it.
  await writeFlushed(file, `${file}.${randomUUID()}.lock`, `${id}\n`);
}

/** Deletes all the refs under a name. Needs the project's lock, so any lock of git's is one that a crash left. */
export async function unpin(store: Store, refs: string): Promise<void> {
  if (!existsSync(storePath(store))) return;
  await removeAll(storePath(store, refs));
  for (const name of ['packed-refs.lock', 'packed-refs.new']) await removeAll(storePath(store, name));
  const git = storeGit(store);
  const input = await git.bytes(['for-each-ref', '--format=delete %(refname)', `${refs}/`]);
  if (input.length > 0) await git.run(['update-ref', '--stdin'], { input });
}
