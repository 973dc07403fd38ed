// Runs are filed under their repository's path. When its folder is renamed, they follow it.

import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn, readIfAny, statIfAny } from '../../git/disk.ts';
import { resolveCommit } from '../../git/repository.ts';
import { clonesDir } from '../../git/slot.ts';
import { originOfSnapshot } from '../../git/snapshot.ts';
import { type Store, storePath } from '../../git/store.ts';
import { insertEvents } from '../../journal/events.ts';
import { selectOwnership } from '../../journal/leases.ts';
import { moveProject, selectProjects, selectRunIds } from '../../journal/runs.ts';
import { readRun } from '../../reading/read-run.ts';
import { checkoutsDir, localConfigFile } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';

/** Identifies a repository's folder. A rename keeps the id, and a copy or a new clone gets another. */
function folderIdOf(top: string): string {
  const stats = statIfAny(join(top, '.git'));
  return `${stats?.ino} ${stats?.birthtimeMs}`;
}

const noteFile = (store: Store): string => join(store.dir, 'repository');

function readNote(store: Store): { folderId?: string; top?: string } {
  const [, folderId, top] = /^(.*?)\n(.*)$/s.exec(readIfAny(noteFile(store)) ?? '') ?? [];
  return { folderId, top };
}

/** Notes which folder the store is of. The caller holds its lock. */
export function noteRepository(store: Store): void {
  const text = `${folderIdOf(store.top)}\n${store.top}`;
  if (readIfAny(noteFile(store)) !== text) writeFileSync(noteFile(store), text);
}

/** Whether the repository at `top` has the commit that this run began on. */
async function hasHistoryOf(engine: Engine, runId: string, from: string, top: string): Promise<boolean> {
  const base = (await readRun(engine, runId)).bases.get(from);
  const commit = base && (await originOfSnapshot(storeOf(engine, from), base)).commit;
  return commit !== undefined && (await resolveCommit(top, commit)) !== undefined;
}

async function formerPath(engine: Engine, top: string, runId: string | undefined): Promise<string | undefined> {
  const gone = (await engine.journal.read(selectProjects)).filter(
    (path) => path !== top && !existsSync(join(path, '.git')),
  );
  for (const from of gone) {
    if (readNote(storeOf(engine, from)).folderId === folderIdOf(top)) return from;
    if (runId && (await hasHistoryOf(engine, runId, from, top))) return from;
  }
  return undefined;
}

/**
 * Gives the repository at `top` the runs that it had under another name. After a move to another disk nothing proves
 * that it is the same, so a person has to name one of those runs for it, as `runId`.
 */
export async function followMove(engine: Engine, top: string, runId?: string): Promise<void> {
  const store = storeOf(engine, top);
  const hasStore = existsSync(storePath(store));
  // A store whose note names another folder was moved here just before a crash.
  const from = hasStore ? readNote(store).top : await formerPath(engine, top, runId);
  if (from === undefined || from === top) return;
  const runIds = await engine.journal.read((db) => selectRunIds(db, { project: from }));
  const owners = await engine.journal.read((db) => runIds.map((id) => selectOwnership(db, id).owner));
  if (owners.includes('alive')) return;

  const old = storeOf(engine, from);
  using _lock = await lockProject(hasStore ? store : old);
  if (!existsSync(storePath(store)) && existsSync(storePath(old))) {
    writeFileSync(noteFile(old), `${folderIdOf(top)}\n${from}`);
    if (store.clones && existsSync(clonesDir(old))) renameSync(clonesDir(old), store.clones);
    rmSync(store.dir, { recursive: true, force: true });
    renameSync(old.dir, store.dir);
  }
  const [settings, moved] = [dirname(localConfigFile(engine.home, from)), dirname(localConfigFile(engine.home, top))];
  if (existsSync(settings) && !existsSync(moved)) renameSync(settings, moved);
  await engine.journal.write((db) => {
    for (const id of moveProject(db, from, top))
      insertEvents(db, id, [{ type: 'run.moved', from, to: top, at: Date.now() }]);
  });
  for (const id of runIds) repointCheckouts(checkoutsDir(engine.work, id), store);
  noteRepository(store);
}

/** A checkout reads its history from the store, whose path has just changed. */
function repointCheckouts(checkouts: string, store: Store): void {
  const inside = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  for (const dir of inside(checkouts).flatMap(inside)) {
    const file = join(dir, '.git', 'objects', 'info', 'alternates');
    if (existsSync(file)) writeFileSync(file, `${storePath(store, 'objects')}\n`);
  }
}
