import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from '../../shared/plan/plan.ts';
import { restoreAgentGit } from '../git/agent-git.ts';
import { beginSetup } from '../git/capture.ts';
import { copyIntoWorkspace, repointFile, stampCopies } from '../git/copy.ts';
import { restoreIgnoredFiles } from '../git/ignored-files.ts';
import { layoutOf } from '../git/layout.ts';
import { repointLinks } from '../git/links.ts';
import { syncPackages } from '../git/package-copy.ts';
import { sourceOf } from '../git/package-source.ts';
import { setupKey } from '../git/setup-key.ts';
import { workspaceDir } from '../git/slot.ts';
import type { Store } from '../git/store.ts';
import { prepareWorkspace } from '../git/workspace.ts';
import type { Call, CloneSource } from '../harness/common/call.ts';
import { repointer } from '../process/repoint.ts';
import type { ClonePlace } from './executor.ts';
import { installFirst } from './install-first.ts';
import { cloneSource, copiesBeside, type LocalProject, packagesFor } from './local-project.ts';

/** Each shared folder costs the fence a mount. Setups with more, such as Nix, keep their packages read-only anyway. */
const MOST_SHARED_FOLDERS = 50;

type LocalClone = ClonePlace & { store: Store; local: LocalProject; hasNoCheckout?: boolean };

/** A place, with where it is on this machine. */
export type LocalPlace = LocalClone | { kind: 'in_place'; root: string; folder: string } | { kind: 'empty' };

interface Workspace extends AsyncDisposable {
  root: string;
  cwd: string;
  source?: CloneSource;
  /** Folders of the user's that links in the clone lead to. */
  shared?: string[];
  warnings: string[];
  /**
   * The plan's `setup`, unless the slot still has what it made, or else an install that the code needs. `record`
   * keeps its work out of the patch.
   */
  setupDue?: { command: Command; record(passed: boolean): Promise<void> };
}

const LEFT_IN_PLACE = { [Symbol.asyncDispose]: async () => {} };

export async function openWorkspace(runId: string, place: LocalPlace, slot: string, call: Call): Promise<Workspace> {
  if (place.kind === 'clone') return openClone(runId, place, slot, call);
  if (place.kind === 'in_place')
    return { root: place.root, cwd: join(place.root, place.folder), warnings: [], ...LEFT_IN_PLACE };
  const root = await mkdtemp(join(tmpdir(), 'fanfold-'));
  return { root, cwd: root, warnings: [], [Symbol.asyncDispose]: () => rm(root, { recursive: true, force: true }) };
}

async function openClone(runId: string, place: LocalClone, slot: string, call: Call): Promise<Workspace> {
  const { store, local, after, setup, setupInputs: inputs, folder: subfolder } = place;
  const root = workspaceDir(store, slot);
  const { git, ignored } = after?.kept ?? {};
  const left = after?.commit === place.from ? git?.left : undefined;
  const start = left?.files ?? place.from;

  const packages = await packagesFor(store, local, start, setup !== undefined);
  const originals = await Promise.all(packages.map((folder) => sourceOf(store.top, folder)));
  const copies = copiesBeside(local, packages);
  const key = setup && (await setupKey(store, start, { command: [setup].flat().join(' '), inputs, subfolder }));
  const keepSetup =
    key && [key, root, await stampCopies(store.top, copies), ...originals.map(({ digest }) => digest)].join();
  const preparation = { runId, start, keepSetup, anchor: left?.anchor, packages: packages.map(({ path }) => path) };
  const { keptSetup } = await prepareWorkspace(store, slot, preparation);

  const source = cloneSource(store, local, packages, root);
  if (git) await restoreAgentGit(store, root, git, left !== undefined);
  await repointLinks(store.top, root, await layoutOf(store, start));
  if (!keptSetup) await syncPackages(store, slot, packages, source.moves);
  const { warnings, copied } = await copyIntoWorkspace(store, slot, copies);
  // Paths in copied files are pointed at the clone, except in agent settings, whose deny rules must keep naming the
  // user's folder.
  for (const path of copied) if (!local.settings.includes(path)) repointFile(join(root, path), repointer(source.moves));
  if (call.kind === 'agent') await copyIntoWorkspace(store, slot, local.settings);
  const cwd = join(root, subfolder);
  // Git holds no empty folders.
  if (subfolder) await mkdir(cwd, { recursive: true });

  // Only before a command. An install runs scripts that an earlier agent may have written, outside this agent's own
  // sandbox.
  const needed =
    !setup && call.kind === 'command' && !place.hasNoCheckout
      ? await installFirst(store, { dir: root, packages }, { base: local.base, commit: start })
      : undefined;
  const shared = [
    ...local.linked,
    ...originals.flatMap(({ outside }) => outside).slice(0, MOST_SHARED_FOLDERS),
    ...packages.map((folder) => folder.source),
  ];
  const workspace = { root, cwd, source, shared, warnings: warnings.concat(needed?.warnings ?? []), ...LEFT_IN_PLACE };
  const command = keptSetup ? undefined : (setup ?? needed?.command);
  if (!command) {
    await restoreIgnoredFiles(store, root, ignored);
    return workspace;
  }

  const asCopied = await stampCopies(root, copies);
  const finishSetup = await beginSetup(store, slot);
  async function record(passed: boolean): Promise<void> {
    // If setup changed a copied file, it has to run again next time, because each task gets fresh copies.
    await finishSetup(passed && asCopied === (await stampCopies(root, copies)) ? keepSetup : undefined);
    await restoreIgnoredFiles(store, root, ignored);
  }
  return { ...workspace, setupDue: { command, record } };
}
