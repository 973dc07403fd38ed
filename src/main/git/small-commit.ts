import { writeFlushed } from './flushed.ts';
import { type Layout, layoutOf } from './layout.ts';
import { type LooseObjects, looseObjects } from './loose-objects.ts';
import { encode } from './paths.ts';
import { IDENTITY } from './run-git.ts';
import { pinFiles, runRefs, type Store } from './store.ts';
import { type Blob, MODE } from './trees.ts';

/** Beyond these, git is quicker, or this thread would be held up for too long. */
export const SMALL_CHANGE = { paths: 16, bytes: 256 * 1024 };

/** A path, and what it holds now. Nothing, if it is deleted. */
type Edit = [path: string, entry: Blob | undefined];

function treeBytes(entries: Map<string, Blob>): Buffer {
  // Git sorts by bytes, and a folder as if its name ended in a slash.
  const rows = [...entries].map(([name, { mode, id }]) => ({
    key: encode(mode === MODE.folder ? `${name}/` : name),
    parts: [encode(`${Number(mode)} ${name}\0`), Buffer.from(id, 'hex')],
  }));
  return Buffer.concat(rows.sort((a, b) => a.key.compare(b.key)).flatMap(({ parts }) => parts));
}

/** The entries of the folder `prefix` after the edits, whose paths start there. Adds the trees of the folders inside. */
function editFolder(objects: LooseObjects, layout: Layout, prefix: string, edits: Edit[]): Map<string, Blob> {
  const entries = layout.entriesIn(prefix);
  const byFolder = Map.groupBy(edits, ([path]) => path.slice(0, path.indexOf('/') + 1));
  const own = byFolder.get('') ?? [];
  byFolder.delete('');
  // In this order, a folder can take the place of a file and a file that of a folder.
  for (const [name, entry] of own) if (!entry) entries.delete(name);
  for (const [folder, inside] of byFolder) {
    const name = folder.slice(0, -1);
    const below = inside.map(([path, entry]): Edit => [path.slice(folder.length), entry]);
    const left = editFolder(objects, layout, prefix + folder, below);
    if (left.size > 0) entries.set(name, { mode: MODE.folder, id: objects.add('tree', treeBytes(left)) });
    else if (entries.get(name)?.mode === MODE.folder) entries.delete(name);
  }
  for (const [name, entry] of own) if (entry) entries.set(name, entry);
  return entries;
}

/** Commits a few files on top of `parent` with no git process, pinned and flushed. */
export async function writeSmallCommit(
  store: Store,
  { runId, parent, message }: { runId: string; parent: string; message: string },
  files: { path: string; mode: string; content: Buffer }[],
  deleted: string[],
): Promise<string> {
  const objects = looseObjects(store, parent);
  const edits = [
    ...deleted.map((path): Edit => [path, undefined]),
    ...files.map(({ path, mode, content }): Edit => [path, { mode, id: objects.add('blob', content) }]),
  ];
  const tree = objects.add('tree', treeBytes(editFolder(objects, await layoutOf(store, parent), '', edits)));
  const who = `${IDENTITY.name} <${IDENTITY.email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const text = `tree ${tree}\nparent ${parent}\nauthor ${who}\ncommitter ${who}\n\n${message}\n`;
  const commit = objects.add('commit', Buffer.from(text));
  await writeFlushed([...objects.files(), ...pinFiles(store, runRefs(runId), commit)]);
  return commit;
}
