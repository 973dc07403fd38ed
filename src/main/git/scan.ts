import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { modeOf, readCheckedOut } from './checked-out.ts';
import { entriesOf, inspector, isFileOrLink } from './disk.ts';
import type { Survey } from './just-captured.ts';
import { type Layout, layoutOf } from './layout.ts';
import { onDisk } from './paths.ts';
import type { Git } from './run-git.ts';
import { privatePath, slotGit, workspaceDir } from './slot.ts';
import { type Store, storeScratch } from './store.ts';
import { copyIndex } from './temporary.ts';
import { editIndex, MODE, writeBlob } from './trees.ts';

/** How a workspace differs from what was checked out. */
export interface Scan {
  /** Changed files, with the mode they have now. */
  tracked: Map<string, string>;
  untracked: string[];
  /** Files and whole folders. */
  ignored: string[];
  /** Absent if git did the walk. */
  survey?: Survey;
}

const PLACEHOLDER = '.fanfold-placeholder';

async function readStatus(git: Git): Promise<Scan & { repositories: string[] }> {
  const args = ['status', '--porcelain=v2', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const scan: Scan = { tracked: new Map(), untracked: [], ignored: [] };
  const repositories: string[] = [];
  for (const record of await git.fields(args)) {
    if (record.startsWith('! ')) scan.ignored.push(record.slice(2).replace(/\/$/, ''));
    else if (!record.startsWith('? ')) {
      const fields = record.split(' ');
      const path = fields.slice(8).join(' ');
      if (!path.endsWith(`/${PLACEHOLDER}`)) scan.tracked.set(path, fields[5] ?? MODE.none);
    } else if (record.endsWith('/')) repositories.push(record.slice(2, -1));
    else scan.untracked.push(record.slice(2));
  }
  return { ...scan, repositories };
}

/** The answer without git, if the task made no new file: only git knows whether that is ignored. */
function scanKnownFiles(store: Store, slot: string, start: string, layout: Layout): Scan | undefined {
  const dir = workspaceDir(store, slot);
  const checkedOut = readCheckedOut(store, slot, start);
  if (!checkedOut) return undefined;
  const tracked = new Map<string, string>();
  const [untouched, others] = [new Set<string>(), new Set<string>()];
  const listings = new Map([['', entriesOf(dir)]]);
  for (const [prefix, entries] of listings) {
    for (const [name, entry] of entries) {
      const path = prefix + name;
      if (path === '.git') continue;
      if (entry.isDirectory() && layout.folders.has(path)) {
        listings.set(`${path}/`, entriesOf(onDisk(dir, path)));
        continue;
      }
      const stats = lstatSync(onDisk(dir, path));
      const comparison = isFileOrLink(stats) ? checkedOut.compare(path, stats) : 'unknown';
      if (comparison === 'unknown') return undefined;
      if (comparison === 'edited') tracked.set(path, modeOf(stats));
      (comparison === 'untouched' ? untouched : others).add(path);
    }
  }
  for (const path of checkedOut.entries.keys())
    if (!untouched.has(path) && !others.has(path)) tracked.set(path, MODE.none);
  return { tracked, untracked: [], ignored: [], survey: { untouched, listings } };
}

/** One walk of the folder, and one more for each level of repositories that the agent made inside it. */
export async function scanWorkspace(store: Store, slot: string, start: string): Promise<Scan> {
  try {
    const quick = scanKnownFiles(store, slot, start, await layoutOf(store, start));
    if (quick) return quick;
  } catch {
    // A file is unreadable, or went away under a task that still runs. Git has rules for both.
  }
  const inspect = inspector(workspaceDir(store, slot));
  const opened = new Set<string>();
  const unopened = ({ tracked, repositories }: Awaited<ReturnType<typeof readStatus>>) =>
    [...repositories, ...[...tracked.keys()].filter((path) => inspect(`${path}/.git`))].filter((p) => !opened.has(p));

  let scan = await readStatus(slotGit(store, slot));
  if (unopened(scan).length === 0) return scan;

  // Git stops at a nested repository, unless the index has a file in it. Then the outer ignore rules hold there.
  await using scratch = storeScratch(store);
  const index = join(scratch.dir, 'index');
  copyIndex(privatePath(store, slot, 'index'), index);
  const git = slotGit(store, slot).withIndex(index);
  const empty = { mode: MODE.file, id: await writeBlob(store, Buffer.alloc(0)) };
  for (let folders = unopened(scan); folders.length > 0; folders = unopened(scan)) {
    for (const folder of folders) opened.add(folder);
    await editIndex(
      git,
      folders.map((folder) => [`${folder}/${PLACEHOLDER}`, empty]),
    );
    scan = await readStatus(git);
  }
  return scan;
}
