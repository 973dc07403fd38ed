import type { SelectedFile } from '../../shared/changes.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { type Store, storeGit } from './store.ts';
import { type Blob, editTree, MODE, parseRaw, readBlob, writeBlob } from './trees.ts';

function notInPatch(what: string): FanfoldError {
  return new FanfoldError('bad_input', {
    message: `The patch has no ${what}.`,
    next: 'Look at the diff again and choose from what it shows.',
  });
}

/** The lines that one side of a hunk header covers, counted from 0. An empty side names the line before it. */
function span(first = '0', count = '1'): { from: number; to: number } {
  const from = count === '0' ? Number(first) : Number(first) - 1;
  return { from, to: from + Number(count) };
}

async function linesOf(store: Store, blob: Blob): Promise<string[]> {
  return (await readBlob(store, blob.id)).toString('latin1').split(/(?<=\n)/);
}

/** `from` with only the selected hunks of its change to `to`. Lines are taken from the blobs, so every byte is kept. */
async function withHunks(store: Store, path: string, from: Blob, to: Blob, selected: number[]): Promise<Blob> {
  const diff = await storeGit(store).bytes(['diff', '--no-ext-diff', '--no-textconv', from.id, to.id]);
  // Split by hand: a regular expression would also start a line after a carriage return.
  const headers = diff
    .toString('latin1')
    .split('\n')
    .map((line) => /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line))
    .filter((header) => header !== null);
  const [before, after] = await Promise.all([linesOf(store, from), linesOf(store, to)]);
  let text = '';
  let at = 0;
  for (const position of [...new Set(selected)].sort((a, b) => a - b)) {
    const header = headers[position];
    if (!header) throw notInPatch(`hunk ${position + 1} in ${path}`);
    const [old, fresh] = [span(header[1], header[2]), span(header[3], header[4])];
    text += before.slice(at, old.from).join('') + after.slice(fresh.from, fresh.to).join('');
    at = old.to;
  }
  return { mode: to.mode, id: await writeBlob(store, Buffer.from(text + before.slice(at).join(''), 'latin1')) };
}

/** The tree `from` with only the selected parts of its change to `to`. A rename or a new mode comes with any hunk. */
export async function selectChanges(store: Store, from: string, to: string, selected: SelectedFile[]): Promise<string> {
  const { changes } = parseRaw(await storeGit(store).fields(['diff-tree', '-r', '-z', '-M', from, to]));
  const byPath = new Map(changes.map((change) => [change.oldPath ?? change.path, change]));
  for (const change of changes) byPath.set(change.path, change);

  const edits: [string, Blob | undefined][] = [];
  for (const { path, hunks } of selected) {
    const change = byPath.get(path);
    if (!change) throw notInPatch(`change to ${path}`);
    if (hunks?.length === 0) continue;
    const { from: old, to: fresh } = change;
    const divisible = hunks && old && fresh && old.mode !== MODE.link && fresh.mode !== MODE.link;
    if (change.oldPath) edits.push([change.oldPath, undefined]);
    edits.push([change.path, divisible ? await withHunks(store, path, old, fresh, hunks) : fresh]);
  }
  return editTree(store, from, edits);
}
