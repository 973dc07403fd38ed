// A result in a folder of its own, outside any run's slots, and commands that run there behind the fence.

import { mkdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { Command } from '../../../shared/plan/plan.ts';
import type { Problem } from '../../../shared/problem.ts';
import { baseOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { fencePlace } from '../../executor/fence-place.ts';
import { cloneSource, copiesBeside, packagesFor, readLocalProject } from '../../executor/local-project.ts';
import { runSetup } from '../../executor/run-setup.ts';
import { checkOutTo } from '../../git/checkout.ts';
import { repointFile } from '../../git/copy.ts';
import { layoutOf } from '../../git/layout.ts';
import { repointLinks } from '../../git/links.ts';
import { copyPackages } from '../../git/package-copy.ts';
import type { PackageFolder } from '../../git/packages.ts';
import { foldersOfRepository } from '../../git/repository.ts';
import type { Store } from '../../git/store.ts';
import { temporaryFolder } from '../../git/temporary.ts';
import type { CallEvent, CallOutcome, CallPlace, Env } from '../../harness/common/call.ts';
import { runCall } from '../../harness/run-call.ts';
import { repointer } from '../../process/repoint.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { checkoutsDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';

/** Above any slot that a task holds, so that a command which derives a port from it meets none of theirs. */
const SLOT = '99';

interface Listener {
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface ResultFolder {
  root: string;
  /** The opened folder's counterpart in it. */
  dir: string;
  warnings: string[];
  /** Copies the user's packages, which takes long and needs no lock. */
  copyPackages(): Promise<PackageFolder[]>;
  /** Gives the problem if the command fails. */
  setUp(command: Command, listener: Listener): Promise<Problem | undefined>;
  run(command: Command, options: Listener & { cwd?: string; env?: Env; timeoutS: number }): Promise<CallOutcome>;
}

/** A new, empty folder that goes with the run. Disposing of it removes it. */
export function scratchOfRun(engine: Engine, run: Run): ReturnType<typeof temporaryFolder> {
  return temporaryFolder(checkoutsDir(engine.work, run.info.id));
}

/** Where a clone of the repository lies in `parent`. */
function rootIn(parent: string, { top }: Store): string {
  return join(parent, basename(top).replace(/\s/g, '-'));
}

/** Clones `commit` into `parent`, with the plan's `copy`. The caller holds the project's lock, or owns a live run. */
export async function makeResultFolder(
  engine: Engine,
  run: Run,
  store: Store,
  commit: string,
  parent: string,
): Promise<ResultFolder> {
  const { id: runId, settings, project, folder } = run.info;
  const [base, root] = [baseOf(run, store.top), rootIn(parent, store)];
  const local = await readLocalProject(engine, store, base, settings);
  const packages = await packagesFor(store, local, commit, settings.setup !== undefined);
  const source = cloneSource(store, local, packages, root);
  const copies = [...copiesBeside(local, packages), ...local.settings];
  const { copied, warnings } = await checkOutTo(store, root, {
    runId,
    commit,
    copies,
    packages: packages.map(({ path }) => path),
  });
  for (const path of copied) if (!local.settings.includes(path)) repointFile(join(root, path), repointer(source.moves));
  await repointLinks(store.top, root, await layoutOf(store, commit));
  const dir = join(root, store.top === project ? relative(store.top, folder) : '');
  await mkdir(dir, { recursive: true });

  const { commonDir, worktrees } = await foldersOfRepository(store.top);
  const closed = [
    engine.home,
    engine.work,
    commonDir,
    ...worktrees,
    ...local.linked,
    ...packages.map((each) => each.source),
  ];
  const place: CallPlace = {
    root,
    cwd: dir,
    source,
    marker: `${runId}-checkout-${basename(parent)}`,
    env: { FANFOLD_RUN: runId, FANFOLD_SLOT: SLOT },
    timeoutS: 0,
    secretsOf: local.secrets,
    ...fencePlace(settings, closed, [root]),
  };
  return {
    root,
    dir,
    warnings,
    async copyPackages() {
      for (const each of packages) await copyPackages(store.top, root, each, source.moves);
      return packages;
    },
    async setUp(command, { signal = new AbortController().signal, onOutput }) {
      await using supervisor = startSupervisor();
      const events = runSetup(command, place, supervisor, signal);
      for (let step = await events.next(); ; step = await events.next()) {
        if (step.done) return step.value;
        tell(step.value, onOutput);
      }
    },
    async run(command, { signal = new AbortController().signal, onOutput, cwd = dir, env, timeoutS }) {
      await using supervisor = startSupervisor();
      let outcome: CallOutcome = { text: '' };
      const own = { ...place, cwd, env: { ...place.env, ...env }, timeoutS };
      for await (const event of runCall({ kind: 'command', command }, own, supervisor, signal)) {
        if (event.type === 'outcome') outcome = event.outcome;
        tell(event, onOutput);
      }
      return outcome;
    },
  };
}

function tell(event: CallEvent, onOutput: Listener['onOutput']): void {
  for (const record of event.type === 'transcript' ? event.records : []) {
    if (record.type === 'entry' && record.entry.kind === 'output') onOutput?.(record.entry.text);
  }
}
