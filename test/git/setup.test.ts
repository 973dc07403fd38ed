import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { beginSetup, captureWorkspace } from '../../src/main/git/capture.ts';
import { copyIntoWorkspace, listCopies } from '../../src/main/git/copy.ts';
import { setupKey } from '../../src/main/git/setup-key.ts';
import { workspaceDir } from '../../src/main/git/slot.ts';
import { prepareWorkspace } from '../../src/main/git/workspace.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';
import { type Lab, lines, openLab, read, runId } from './lab.ts';

const SETUP = `mkdir -p node_modules/x; echo dep > node_modules/x/i.js; echo made > generated; echo setup >> a.txt`;

/** Runs a task in one pooled slot, with `SETUP` before it unless that is kept. */
async function taskWithSetup(lab: Lab, script: string, start = lab.base) {
  const key = await setupKey(lab.store, start, { command: SETUP, inputs: [] });
  const { keptSetup } = await prepareWorkspace(lab.store, 's', { runId, start, keepSetup: key });
  const dir = workspaceDir(lab.store, 's');
  if (!keptSetup) {
    expect(existsSync(join(dir, 'node_modules'))).toBe(false);
    const finishSetup = await beginSetup(lab.store, 's');
    lab.agent(dir, SETUP);
    await finishSetup(key);
  }
  const output = lab.agent(dir, script);
  const { commit, warnings } = await captureWorkspace(lab.store, 's', { runId, start });
  return { commit, warnings, keptSetup, output, paths: lab.storeGit('diff', '--name-only', start, commit) };
}

test('copied files are there, are in no patch, and leave the originals alone; a missing one warns', async () => {
  const lab = openLab({ '.gitignore': '.env*\ncerts\n', 'apps/web/index.js': '' });
  lab.user(`
    echo top > .env; echo web > apps/web/.env.local; echo no > apps/.env; mkdir certs; echo key > certs/key
    ln -s key certs/alias; echo shared > ../shared; ln -s ../shared .env.shared`);
  const { slot, dir, start } = await lab.workspace();
  const before = fingerprint(lab.top);
  const { files, warnings } = await listCopies(lab.store, ['./.env', '.env.s*', '**/.env.local', 'certs/', 'missing']);
  expect(files).toEqual(['.env', '.env.shared', 'apps/web/.env.local', 'certs/alias', 'certs/key']);
  expect(warnings).toEqual([expect.stringContaining('missing')]);
  expect(await copyIntoWorkspace(lab.store, slot, files)).toEqual({ copied: files, warnings: [] });

  const script = `cat ${files.join(' ')}; readlink certs/alias; for f in ${files.join(' ')}; do echo x >> $f; done`;
  expect(lab.agent(dir, `${script}; git add -f .env; rm .gitignore`)).toBe('top\nshared\nweb\nkey\nkey\nkey\n');
  const { commit } = await captureWorkspace(lab.store, slot, { runId, start });
  expect(lab.storeGit('diff', '--name-only', start, commit)).toBe('.gitignore');
  expect(fingerprint(lab.top)).toEqual(before);
  expect(read(lab.scratch.dir, 'shared')).toBe('shared\n');
});

test('.worktreeinclude names ignored files only, and `copy` cannot leave the repository', async () => {
  const lab = openLab({ '.gitignore': '*.env\n*.log\n', '.worktreeinclude': '*.env\n!skip.env\nplain\n' });
  writeFiles(lab.top, { 'deep/a.env': '1', ':b.env': '1', 'skip.env': '1', plain: '1', 'x.log': '1' });
  expect(await listCopies(lab.store, [])).toEqual({ files: [':b.env', 'deep/a.env'], warnings: [] });
  for (const pattern of ['../home/.gitconfig', '/etc/hosts', 'a/../..', '.git/config', '']) {
    await expect(listCopies(lab.store, [pattern])).rejects.toMatchObject({ code: 'bad_input' });
  }
});

test("setup's new files and its edits to tracked files are in no patch, even if the agent commits them", async () => {
  const lab = openLab();
  await lab.snapshot();
  expect((await taskWithSetup(lab, 'true')).paths).toBe('');
  const task = await taskWithSetup(lab, `sed -i.old 's/^line 2$/agent/' a.txt; rm *.old; git add -A; git commit -qm x`);
  expect(task).toMatchObject({ paths: 'a.txt', warnings: [] });
  expect(`${lab.storeGit('show', `${task.commit}:a.txt`)}\n`).toBe(lines({ 2: 'agent' }));
});

test("where the agent's edit cannot be told from setup's, a warning says what the patch holds", async () => {
  const lab = openLab();
  await lab.snapshot();
  const task = await taskWithSetup(lab, 'echo agent | tee -a a.txt generated');
  expect(task.paths).toBe('a.txt');
  expect(lab.storeGit('show', `${task.commit}:a.txt`)).toBe(`${lines()}setup\nagent`);
  expect(task.warnings).toEqual([expect.stringContaining('same part of a.txt'), expect.stringContaining('generated')]);
});

test('what setup made is kept for the next task, until a lock file changes or a part of it is gone', async () => {
  const lab = openLab({ 'a.txt': lines(), 'web/package-lock.json': '1\n' });
  await lab.snapshot();
  const first = await taskWithSetup(lab, 'echo 1 > new; mkdir __pycache__; : > __pycache__/x; echo spoilt > generated');
  const second = await taskWithSetup(
    lab,
    'ls; cat node_modules/x/i.js generated; tail -1 a.txt; echo 2 > web/package-lock.json',
    first.commit,
  );
  expect(second).toMatchObject({ keptSetup: true, paths: 'web/package-lock.json' });
  expect(second.output).toBe('a.txt\ngenerated\nnew\nnode_modules\nweb\ndep\nmade\nsetup\n');

  // That task may have installed other dependencies, so not even its own start can trust the slot.
  expect((await taskWithSetup(lab, 'true', first.commit)).keptSetup).toBe(false);
  expect((await taskWithSetup(lab, 'rm -r node_modules', second.commit)).keptSetup).toBe(false);
  expect((await taskWithSetup(lab, 'true', second.commit)).keptSetup).toBe(false);
  const { dir } = await lab.workspace(lab.base, 's');
  expect(lab.agent(dir, 'ls')).toBe('a.txt\nweb\n');
});

test('what a failed setup wrote is in no patch, and is not kept', async () => {
  const lab = openLab();
  const { slot, dir, start } = await lab.workspace(undefined, 's');
  await beginSetup(lab.store, slot);
  lab.agent(dir, SETUP);
  expect((await captureWorkspace(lab.store, slot, { runId, start })).commit).toBe(start);
  expect((await taskWithSetup(lab, 'true')).keptSetup).toBe(false);
});
