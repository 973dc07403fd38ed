import { join } from 'node:path';
import type { Change } from '../../shared/run/model/events.ts';
import { writePatch } from '../git/patch.ts';
import { runDir } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';

/** Writes the patch from a leaf's start to `commit`. `patch` is relative to the run's folder. */
export async function saveChange(
  engine: Engine,
  runId: string,
  start: { project: string; commit: string },
  commit: string,
  patch: string,
): Promise<Change> {
  const file = join(runDir(engine.home, runId), patch);
  const files = await writePatch(storeOf(engine, start.project), start.commit, commit, file);
  return { commit, files, patch: files.length > 0 ? patch : '' };
}
