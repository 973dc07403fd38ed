import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { planApply, readLiveFor, writeApply } from '../../src/main/git/apply.ts';
import { type BranchPlan, branchStart, commitBranch, planBranch, writeBranch } from '../../src/main/git/branch.ts';
import { captureWorkspace } from '../../src/main/git/capture.ts';
import { heldTree } from '../../src/main/git/held-tree.ts';
import { type Part, withoutParts } from '../../src/main/git/left-out.ts';
import { mergeCommits, treeOf } from '../../src/main/git/merge.ts';
import { uncommittedAmong } from '../../src/main/git/normalise.ts';
import { listChanges, readPatch, writePatch } from '../../src/main/git/patch.ts';
import { encode } from '../../src/main/git/paths.ts';
import { workspaceDir } from '../../src/main/git/slot.ts';
import { takeSnapshot } from '../../src/main/git/snapshot.ts';
import { planUndo, writeUndo } from '../../src/main/git/undo.ts';
import { prepareWorkspace } from '../../src/main/git/workspace.ts';
import {
  type Files,
  fingerprint,
  git,
  makeRepo,
  plainGitEnv,
  writeAwkwardGitConfig,
  writeFiles,
} from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

export const runId = 'run-1';

/** What an agent does: files to write, a shell script, or anything else. */
export type Edit = Files | string | ((dir: string) => unknown);

/** Twenty numbered lines, with some replaced. */
export function lines(replaced: Record<number, string> = {}, ending = '\n') {
  return Array.from({ length: 20 }, (_, at) => `${replaced[at + 1] ?? `line ${at + 1}`}${ending}`).join('');
}

export const read = (dir: string, path: string) => readFileSync(join(dir, path), 'utf8');

const workingFiles = (dir: string) => fingerprint(dir, { skip: ['.git'] });

/** The files and links as git would record them: no folders, and of the permissions only the executable bit. */
export function contents(dir: string) {
  const entries = Object.entries(workingFiles(dir)).filter(([, entry]) => !entry.startsWith('folder'));
  const plain = (entry: string) => entry.replace(/^file (\d)\d+/, (_, owner) => (owner % 2 ? 'program' : 'file'));
  return Object.fromEntries(entries.map(([path, entry]) => [path, plain(entry)]));
}

export type Lab = ReturnType<typeof openLab>;

/** A repository and a store, with Fanfold and the agent both under the awkward global configuration. */
export function openLab(files: Files | null = { 'a.txt': lines(), 'b.txt': 'b\n' }, initArgs: string[] = []) {
  const scratch = makeScratch('git');
  const home = scratch.path('home');
  mkdirSync(home);
  const { ranLog } = writeAwkwardGitConfig(home);
  vi.stubEnv('HOME', home);
  for (const name of ['XDG_CONFIG_HOME', 'GIT_CONFIG_GLOBAL']) vi.stubEnv(name, undefined);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  // As inside a git hook. Fanfold must not follow these.
  vi.stubEnv('GIT_DIR', scratch.path('elsewhere'));
  vi.stubEnv('GIT_INDEX_FILE', scratch.path('elsewhere.index'));
  onTestFinished(() => {
    const ran = existsSync(ranLog) ? readFileSync(ranLog, 'utf8') : '';
    vi.unstubAllEnvs();
    scratch.remove();
    expect(ran, 'programs of the global configuration that ran').toBe('');
  });

  const store = { dir: scratch.path('dätä földer'), top: makeRepo(scratch.path('my répo'), files, initArgs) };
  const shell = (cwd: string, script: string, env: object) =>
    execFileSync('sh', ['-ec', script], { cwd, env: { ...env }, stdio: 'pipe' }).toString();
  let count = 0;

  const lab = {
    scratch,
    store,
    base: '',
    warnings: [] as string[],
    get top() {
      return store.top;
    },
    storeGit: (...args: string[]) => git(join(store.dir, 'store.git'), ...args),
    /** Runs a script as the user, in the repository. */
    user: (script: string) => shell(store.top, script, plainGitEnv),
    agent: (dir: string, script: string) =>
      shell(dir, script, { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' }),

    async snapshot(base?: string) {
      const before = fingerprint(store.top);
      ({ commit: lab.base, warnings: lab.warnings } = await takeSnapshot(store, { runId, base }));
      expect(fingerprint(store.top)).toEqual(before);
      return lab.base;
    },

    async workspace(start?: string, slot = `slot-${count++}`) {
      const from = start ?? (lab.base || (await lab.snapshot()));
      await prepareWorkspace(store, slot, { runId, start: from });
      const dir = workspaceDir(store, slot);
      expect(lab.agent(dir, 'git status --porcelain')).toBe('');
      return { slot, dir, start: from };
    },

    /** Runs one task, and checks that plain `git apply` turns its start into its result. */
    async task(edit: Edit, from?: string, inSlot?: string) {
      const { slot, dir, start } = await lab.workspace(from, inSlot);
      if (typeof edit === 'string') lab.agent(dir, edit);
      else if (typeof edit === 'function') await edit(dir);
      else writeFiles(dir, edit);
      const { commit, warnings } = await captureWorkspace(store, slot, { runId, start });

      const file = scratch.path(`${count++}.patch`);
      const paths = await writePatch(store, start, commit, file);
      const changes = await listChanges(store, start, commit);
      const patch = Buffer.from(await readPatch(store, start, commit));
      expect(changes.map(({ path }) => path)).toEqual(paths);
      expect(existsSync(file) ? readFileSync(file) : Buffer.alloc(0)).toEqual(patch);
      if (paths.length > 0) {
        const script = `git read-tree ${start}; git apply --cached --whitespace=nowarn '${file}'; git write-tree`;
        const tree = shell(join(store.dir, 'store.git'), script, { ...plainGitEnv, GIT_INDEX_FILE: `${file}.index` });
        expect(tree.trim()).toBe(await treeOf(store, commit));
      }
      return { slot, dir, start, commit, warnings, paths, changes, file, patch: patch.toString() };
    },

    /** No package manager is at hand, so a lock file stays in conflict. */
    merge: (commits: string[], id = runId) => mergeCommits(store, id, commits, async () => undefined),

    /** `past` are the trees of earlier applies, oldest first. */
    async plan(result: string, { past = [], without = [] }: { past?: string[]; without?: Part[] } = {}) {
      const live = await readLiveFor(store, lab.base, [...past, result]);
      const held = await heldTree(store, [lab.base, ...past], live.tree);
      return planApply(store, live, held, await withoutParts(store, result, without));
    },

    async apply(result: string, more = {}) {
      const gitDir = git(store.top, 'rev-parse', '--path-format=absolute', '--git-common-dir');
      const before = fingerprint(gitDir);
      const plan = await lab.plan(result, more);
      const applyId = `apply-${count++}`;
      await writeApply(store, plan, applyId);
      expect(fingerprint(gitDir)).toEqual(before);
      return { applyId, files: plan.files };
    },

    async undo(applyId: string) {
      await writeUndo(store, await planUndo(store, applyId), applyId);
    },

    /** Makes the branch `result` unless it is refused, and checks that the files, the index and HEAD stay as they are. */
    async tryBranch(results: string[], { name = 'result', withUncommitted = false } = {}) {
      const untouched = () => fingerprint(store.top, { skip: ['objects', 'refs', 'logs'] });
      const before = untouched();
      const stages = [];
      for (const at of results.keys()) {
        const { commit } = await lab.merge(results.slice(0, at + 1));
        stages.push({ tree: await treeOf(store, commit), message: `Task ${at + 1}` });
      }
      const uncommitted = await uncommittedAmong(store, lab.base, () => withUncommitted);
      const start = await branchStart(store, name, {});
      const plan = await planBranch(store, { base: lab.base, held: lab.base, name, start, stages, uncommitted });
      const tip = (await commitBranch(store, plan, false)).at(-1);
      if (tip) await writeBranch(store, plan, tip);
      expect(untouched()).toEqual(before);
      return plan;
    },

    /** As `tryBranch`, and checks that nothing is refused. */
    async branch(results: string[], more = {}): Promise<BranchPlan> {
      const plan = await lab.tryBranch(results, more);
      expect(plan.refusals).toEqual([]);
      return plan;
    },

    /** Checks that the apply is refused for exactly these paths and writes nothing. */
    async expectRefused(result: string, paths: string[]) {
      const before = fingerprint(store.top);
      const plan = await lab.plan(result);
      expect(plan.refusals.map(({ path }) => path)).toEqual(paths);
      await expect(writeApply(store, plan, 'refused')).rejects.toMatchObject({ code: 'conflict', files: paths });
      expect(fingerprint(store.top)).toEqual(before);
      return plan.refusals;
    },

    /** Runs a task; apply must give the agent's bytes at each changed path and no other change, and undo the old ones. */
    async roundTrip(edit: Edit, inSlot?: string) {
      const task = await lab.task(edit, undefined, inSlot);
      const [before, expected, agents] = [fingerprint(store.top), contents(store.top), contents(task.dir)];
      const { applyId, files } = await lab.apply(task.commit);
      for (const path of task.changes.flatMap((change) => [change.path, change.oldPath ?? change.path])) {
        const key = encode(path).toString('latin1');
        if (agents[key]) expected[key] = agents[key];
        else delete expected[key];
      }
      expect(contents(store.top)).toEqual(expected);
      if (files.length > 0) await lab.undo(applyId);
      expect(fingerprint(store.top)).toEqual(before);
      return { ...task, applied: expected };
    },
  };
  return lab;
}
