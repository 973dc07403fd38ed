import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import type { Command } from '../../../shared/plan/plan.ts';
import type { Change } from '../../../shared/run/events.ts';
import { beginSetup } from '../../git/capture.ts';
import { copyIntoWorkspace, stampCopies } from '../../git/copy.ts';
import { setupKey } from '../../git/setup-key.ts';
import { workspaceDir } from '../../git/slot.ts';
import type { Store } from '../../git/store.ts';
import { prepareWorkspace } from '../../git/workspace.ts';

interface ClonePlace {
  kind: 'clone';
  store: Store;
  /** The opened folder in the user's repository. The call starts in the clone's counterpart. */
  folder: string;
  from: string;
  /** Ignored files to bring along, from the repository's top. */
  copies: string[];
  setup?: Command;
  /** What the call leaves in the clone is not captured. */
  discard?: boolean;
}

export type AttemptPlace = ClonePlace | { kind: 'in_place'; root: string; folder: string } | { kind: 'empty' };

interface Workspace extends AsyncDisposable {
  root: string;
  cwd: string;
  warnings: string[];
  /** Present unless there is none, or the slot still has what it made. `record` keeps its work out of the patch. */
  setupDue?: { command: Command; record(passed: boolean): Promise<void> };
}

const LEFT_IN_PLACE = { [Symbol.asyncDispose]: async () => {} };

export async function openWorkspace(runId: string, place: AttemptPlace, slot: string): Promise<Workspace> {
  switch (place.kind) {
    case 'in_place':
      return { root: place.root, cwd: place.folder, warnings: [], ...LEFT_IN_PLACE };
    case 'empty': {
      const root = await mkdtemp(join(tmpdir(), 'fanfold-'));
      return { root, cwd: root, warnings: [], [Symbol.asyncDispose]: () => rm(root, { recursive: true, force: true }) };
    }
    case 'clone':
      return openClone(runId, place, slot);
  }
}

async function openClone(runId: string, place: ClonePlace, slot: string): Promise<Workspace> {
  const { store, from, copies, setup: command } = place;
  const subfolder = relative(store.top, place.folder);
  const key = command && (await setupKey(store, from, [command].flat().join('\0'), subfolder));
  const keepSetup = key && key + (await stampCopies(store.top, copies));
  const { keptSetup } = await prepareWorkspace(store, slot, { runId, start: from, keepSetup });
  const { warnings } = await copyIntoWorkspace(store, slot, copies);
  const root = workspaceDir(store, slot);
  const cwd = join(root, subfolder);
  // Git holds no empty folders.
  if (subfolder) await mkdir(cwd, { recursive: true });
  const workspace = { root, cwd, warnings, ...LEFT_IN_PLACE };
  if (!command || keptSetup) return workspace;

  const asCopied = await stampCopies(root, copies);
  const finishSetup = await beginSetup(store, slot);
  // Each task gets new copies, which would lack what setup did to these.
  const record = async (passed: boolean) =>
    finishSetup(passed && asCopied === (await stampCopies(root, copies)) ? keepSetup : undefined);
  return { ...workspace, setupDue: { command, record } };
}

/** The same place, holding the code that earlier work left, if it left any. */
export function onTopOf(place: AttemptPlace, change: Change | undefined): AttemptPlace {
  return place.kind === 'clone' && change ? { ...place, from: change.commit } : place;
}
