import { mkdir, mkdtemp } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { HARNESSES } from '../../../shared/agents/harnesses.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { remedy } from '../../../shared/remedy.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { changeOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { receiptOf } from '../../../shared/run/views/report.ts';
import { listNames } from '../../../shared/text.ts';
import { changedManifests } from '../../executor/changed-manifests.ts';
import { fencePlace } from '../../executor/fence-place.ts';
import { cloneSource, copiesBeside, packagesFor, readLocalProject } from '../../executor/local-project.ts';
import { runSetup } from '../../executor/run-setup.ts';
import { checkOutTo } from '../../git/checkout.ts';
import { repointFile } from '../../git/copy.ts';
import { restoreIgnoredFiles } from '../../git/ignored-files.ts';
import { layoutOf } from '../../git/layout.ts';
import { repointLinks } from '../../git/links.ts';
import { copyPackages } from '../../git/package-copy.ts';
import type { PackageFolder } from '../../git/packages.ts';
import { foldersOfRepository } from '../../git/repository.ts';
import type { CloneSource } from '../../harness/common/call.ts';
import { repointer } from '../../process/repoint.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { checkoutsDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import { asSeenWith, combinedRange, readSettledRun, selectTasks, tasksInResult } from './results.ts';
import { baseOf, startOf } from './task-code.ts';

export interface Checkout {
  /** The opened folder's counterpart in the new clone. */
  dir: string;
  /** The arguments of a command that resumes the agent's session, to be run in `dir`. */
  resume?: string[];
  warnings: string[];
}

/** Makes a folder that holds a result, with the packages, `copy` and `setup` of a task's clone, to try before applying. */
export async function checkoutRun(
  engine: Engine,
  runId: string,
  taskIds: readonly string[],
  { candidate, onOutput = () => {} }: { candidate?: number; onOutput?: (text: string) => void } = {},
): Promise<Checkout> {
  const run = asSeenWith(await readSettledRun(engine, runId), taskIds, candidate);
  const tasks = tasksInResult(run, taskIds);
  const ignored = tasks.flatMap((task) => changeOf(run, task)?.kept?.ignored ?? []);
  const selection = selectTasks(engine, run, taskIds);
  if (!selection && ignored.length === 0) {
    throw new FanfoldError('refused', {
      message: `There is nothing to try: ${taskIds.length > 0 ? listNames(taskIds) : 'the finished tasks'} changed no file.`,
      ...remedy({ kind: 'see_tasks', runId }),
    });
  }
  const store = selection?.store ?? storeOf(engine, run.info.project);
  const base = baseOf(run, store.top);
  const { settings } = run.info;
  const parent = checkoutsDir(engine.work, runId);
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const root = join(await mkdtemp(join(parent, '/')), basename(store.top).replace(/\s/g, '-'));
  const warnings: string[] = [];

  async function checkOut(): Promise<{ commit: string; packages: PackageFolder[]; source: CloneSource }> {
    using _lock = await lockProject(store);
    const [{ to: commit, conflicts }, local] = await Promise.all([
      selection ? combinedRange(run, selection) : { to: base, conflicts: [] },
      readLocalProject(engine, store, base, settings),
    ]);
    if (conflicts.length > 0) warnings.push(`The tasks conflict, so there are markers in ${listNames(conflicts)}.`);
    const packages = await packagesFor(store, local, commit, settings.setup !== undefined);
    const source = cloneSource(store, local, packages, root);
    const copies = [...copiesBeside(local, packages), ...local.settings];
    const made = await checkOutTo(store, root, { runId, commit, copies, packages: packages.map(({ path }) => path) });
    warnings.push(...made.warnings);
    for (const path of made.copied)
      if (!local.settings.includes(path)) repointFile(join(root, path), repointer(source.moves));
    await repointLinks(store.top, root, await layoutOf(store, commit));
    // A later task's file wins over an earlier one's.
    const isHere = (task: TaskState): boolean => startOf(run, task)?.project === store.top;
    for (const task of tasks.filter(isHere).reverse())
      await restoreIgnoredFiles(store, root, changeOf(run, task)?.kept?.ignored);
    return { commit, packages, source };
  }
  const { commit, packages, source } = await checkOut();
  for (const folder of packages) await copyPackages(store.top, root, folder, source.moves);
  const dir = join(root, store.top === run.info.project ? relative(store.top, run.info.folder) : '');
  await mkdir(dir, { recursive: true });

  const { setup } = settings;
  const changed = setup || packages.length === 0 ? [] : await changedManifests(store, base, commit);
  if (changed.length > 0)
    warnings.push(`${listNames(changed)} changed, and this folder has copies of your packages. Install in it first.`);
  if (setup) {
    await using supervisor = startSupervisor();
    const marker = `${runId}-checkout-${basename(join(root, '..'))}`;
    const { commonDir, worktrees } = await foldersOfRepository(store.top);
    const fence = fencePlace(settings, [engine.home, engine.work, commonDir, ...worktrees], [root]);
    const place = { root, cwd: dir, source, marker, env: { FANFOLD_RUN: runId }, timeoutS: 0, ...fence };
    for await (const event of runSetup(setup, place, supervisor, new AbortController().signal)) {
      for (const record of event.type === 'transcript' ? event.records : []) {
        const entry = record.type === 'entry' ? record.entry : undefined;
        if (entry?.kind === 'output') onOutput(entry.text);
        // The folder is still worth having: a failing setup may be just what the person wants to look into.
        if (entry?.kind === 'notice' && entry.level === 'error') warnings.push(`\`setup\` failed. ${entry.text}`);
      }
    }
  }
  const [only, ...others] = taskIds.length > 0 ? taskIds : (selection?.tasks ?? []).map(({ task }) => task.id);
  return {
    dir,
    resume: only !== undefined && others.length === 0 ? resumeCommand(run, only, dir) : undefined,
    warnings,
  };
}

function resumeCommand(run: Run, taskId: string, dir: string): string[] | undefined {
  const { agent: name, session_id: session } = receiptOf(run, findTask(run, taskId)) ?? {};
  const agent = run.info.agents.find((each) => each.name === name);
  const args = agent && session && HARNESSES[agent.harness].resumeArgs?.(session, dir);
  return args ? [agent.bin ?? agent.harness, ...args] : undefined;
}
