// Has a package manager write its lock file again, for a merge in which two tasks changed it. No script of the project
// or of a package runs.

import { readFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { baseOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { readIfAny, statIfAny } from '../../git/disk.ts';
import { keepTree, readNote, writeNote } from '../../git/merge.ts';
import type { Relock } from '../../git/resolve-conflicts.ts';
import type { Store } from '../../git/store.ts';
import { pin, runRefs } from '../../git/store.ts';
import type { Blob } from '../../git/trees.ts';
import { MODE, withPathsOf, writeBlob } from '../../git/trees.ts';
import { findExecutable } from '../../process/environment.ts';
import type { Engine } from '../../storage/engine.ts';
import { hashOf } from '../../storage/hash.ts';
import { makeResultFolder, scratchOfRun } from './result-folder.ts';

const TIMEOUT_S = 600;

const NPM = ['npm', 'install', '--package-lock-only', '--ignore-scripts', '--no-audit', '--no-fund'];
const COMMANDS: Record<string, string[]> = {
  'package-lock.json': NPM,
  'npm-shrinkwrap.json': NPM,
  'pnpm-lock.yaml': ['pnpm', 'install', '--lockfile-only', '--ignore-scripts', '--no-frozen-lockfile'],
  'yarn.lock': ['yarn', 'install', '--ignore-scripts', '--non-interactive'],
  'uv.lock': ['uv', 'lock', '--no-build'],
  'Cargo.lock': ['cargo', 'update', '--workspace'],
  'go.sum': ['go', 'mod', 'tidy'],
};
/** Yarn 2 and later, whose lock files have this key. */
const MODERN_YARN = { mark: /^__metadata:/m, command: ['yarn', 'install', '--mode=update-lockfile'] };

/** These can name programs to run. They are taken from the snapshot, since nobody has read the tasks' versions yet. */
const TOOL_SETTINGS = [
  '**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,.pnpmfile.mjs,uv.toml,.python-version}',
  '**/{.yarn/releases,.yarn/plugins,.cargo,rust-toolchain,rust-toolchain.toml}',
];

export function relocker(engine: Engine, run: Run, store: Store): Relock {
  const { id: runId, reuses } = run.info;
  const base = baseOf(run, store.top);

  async function relock(tree: string, path: string, command: string[]): Promise<Blob | undefined> {
    const commit = await keepTree(store, runId, await withPathsOf(store, base, tree, TOOL_SETTINGS), base);
    await using scratch = scratchOfRun(engine, run);
    const folder = await makeResultFolder(engine, run, store, commit, scratch.dir);
    const file = join(folder.root, path);
    const isModernYarn = path.endsWith('yarn.lock') && MODERN_YARN.mark.test(readIfAny(file) ?? '');
    const options = { cwd: dirname(file), env: { YARN_ENABLE_IMMUTABLE_INSTALLS: 'false' }, timeoutS: TIMEOUT_S };
    const { problem } = await folder.run(isModernYarn ? MODERN_YARN.command : command, options);
    if (problem || !statIfAny(file)?.isFile()) return undefined;
    return { mode: MODE.file, id: await writeBlob(store, await readFile(file)) };
  }

  return async (tree, path) => {
    // The answer is kept, also a failure. Another one would change what later tasks start from, and they would run again.
    const note = `lock-${hashOf([tree, path])}`;
    let known = await readNote<{ blob?: Blob }>(store, runId, note);
    known ??= reuses ? await readNote(store, reuses, note) : undefined;
    if (!known) {
      const command = COMMANDS[posix.basename(path)] ?? [];
      if (!(await findExecutable(command[0] ?? ''))) return undefined;
      known = { blob: await relock(tree, path, command) };
    }
    if (known.blob) await pin(store, runRefs(runId), known.blob.id);
    await writeNote(store, runId, note, known);
    return known.blob;
  };
}
