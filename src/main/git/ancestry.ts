// Questions about the history of commits that the store has.

import type { Store } from './store.ts';
import { storeGit } from './store.ts';
import { presentObjects } from './trees.ts';

export async function isAncestor(store: Store, commit: string, of: string): Promise<boolean> {
  return (await storeGit(store).run(['merge-base', '--is-ancestor', commit, of], { allow: [1, 128] })).status === 0;
}

/** Whether a commit up to `tip` came from this run. It goes by the trailer, which outlasts a rebase. */
export async function hasCommitOf(store: Store, runId: string, tip: string): Promise<boolean> {
  return (await storeGit(store).text(['rev-list', '-1', '-F', `--grep=Fanfold-Run: ${runId}`, tip, '--'])) !== '';
}

/** The commits up to `tip` that none of `others` has, newest first. Those that the store lacks are passed over. */
export async function commitsBeyond(
  store: Store,
  tip: string,
  others: string[],
): Promise<{ id: string; subject: string }[]> {
  const input = [tip, ...(await presentObjects(store, others)).map((id) => `^${id}`), ''].join('\n');
  const records = await storeGit(store).fields(['log', '-z', '--format=%H %s', '--stdin'], { input });
  return records.map((record) => ({ id: record.slice(0, tip.length), subject: record.slice(tip.length + 1) }));
}

/** The commit that wrote a line, and the line. Undefined if there is no such commit, file or line. */
export async function blameLine(
  store: Store,
  commit: string,
  path: string,
  line: number,
): Promise<{ commit: string; text: string } | undefined> {
  if (path.includes('\0')) return undefined;
  const args = ['blame', '--porcelain', '-L', `${line},${line}`, commit, '--', path];
  const [, id, text] = /^(\w+) .*?\n\t([^\n]*)$/s.exec(await storeGit(store).text(args, { allow: [128] })) ?? [];
  return id === undefined || text === undefined ? undefined : { commit: id, text: text.replace(/\r$/, '') };
}

/** Each of these commits with the files that it changed. */
export async function filesOfCommits(store: Store, ids: string[]): Promise<Map<string, string[]>> {
  const present = new Set(await presentObjects(store, ids));
  const args = ['diff-tree', '--stdin', '-r', '-z', '--name-only', '--root'];
  const files = new Map<string, string[]>();
  let own: string[] = [];
  for (const field of await storeGit(store).fields(args, { input: [...present, ''].join('\n') })) {
    if (present.has(field)) {
      own = [];
      files.set(field, own);
    } else own.push(field);
  }
  return files;
}
