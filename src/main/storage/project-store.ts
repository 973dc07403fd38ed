import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Run } from '../../shared/run/model/state.ts';
import { namesIn } from '../git/disk.ts';
import type { Store } from '../git/store.ts';
import { lockFile } from '../journal/file-lock.ts';
import { projectDir } from './data-folder.ts';
import type { Engine } from './engine.ts';

function storeAt({ home, work }: Engine, dir: string, top: string): Store {
  return { dir, top, ...(work !== home && { clones: join(work, 'workspaces', basename(dir)) }) };
}

export function storeOf(engine: Engine, top: string): Store {
  return storeAt(engine, projectDir(engine.home, top), top);
}

/** The one lock that snapshot, apply, undo, recovery and gc take for a project. */
export async function lockProject(store: Store): Promise<Disposable> {
  await mkdir(store.dir, { recursive: true, mode: 0o700 });
  return lockFile(join(store.dir, 'lock'));
}

/** Every project's folder, for clearing up. A folder does not tell its repository, so `top` is empty. */
export function listStores(engine: Engine): Store[] {
  const projects = join(engine.home, 'projects');
  return namesIn(projects)
    .filter((name) => /^[0-9a-f]{16}$/.test(name))
    .map((name) => storeAt(engine, join(projects, name), ''));
}

/** Sorted, which is the order to take their locks in. */
export function projectsOf(run: Run): string[] {
  return [...new Set([run.info.project, ...run.bases.keys()])].sort();
}

/** `projects` must be sorted. */
export async function withProjectLocks<T>(
  engine: Engine,
  [first, ...others]: string[],
  work: () => Promise<T>,
): Promise<T> {
  if (first === undefined) return work();
  using _lock = await lockProject(storeOf(engine, first));
  return await withProjectLocks(engine, others, work);
}
