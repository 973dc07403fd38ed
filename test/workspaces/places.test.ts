// Repositories and data folders in the places where people really keep them.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { git, makeRepo } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';
import { unmount } from '../support/small-disk.ts';

test('with a space in the data folder, clones and checkouts have none, and earlier runs still open', async () => {
  await using lab = await openLab();
  await lab.run([sh('old', 'touch old.txt')]);
  lab.env.FANFOLD_HOME = lab.path('Application Support');
  renameSync(lab.home, lab.env.FANFOLD_HOME);
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);

  const { json: report } = await lab.run([sh('a', 'pwd -P; git status --short; test -e old.txt && touch new.txt')]);
  expect(taskOf(report, 'a').receipt).toMatchObject({
    text: expect.stringMatching(/^\S+\s*$/),
    patch: { files: ['new.txt'] },
  });
  const { dir } = (await lab.fanfold('checkout', 'last', 'a', '--json')).json;
  expect([dir.includes(' '), readdirSync(dir).includes('new.txt')]).toEqual([false, true]);
});

test('runs follow a repository whose folder is renamed', async () => {
  await using lab = await openLab();
  const { json: report } = await lab.run([sh('a', 'echo a > a.txt')]);
  const cwd = lab.path('renamed');
  renameSync(lab.repo, cwd);
  const fanfold = (...args: string[]) => lab.start(args, { cwd }).ended;

  expect((await fanfold('runs')).stdout).toContain(report.run_id);
  expect((await fanfold('apply', report.run_id, '--repo', '.')).code).toBe(0);
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('a\n');
  expect((await fanfold('undo', report.run_id)).code).toBe(0);
  expect(git(cwd, 'status', '--short')).toBe('');
});

test('a run starts while a server keeps rewriting an untracked file', { tags: 'full' }, async () => {
  await using lab = await openLab();
  // It ends by itself if the test is interrupted.
  const rewrite = `const fs = require('fs'), text = 'x'.repeat(400000);
    while (process.ppid === ${process.pid}) fs.writeFileSync('state.json', text)`;
  const server = spawn(process.env.FANFOLD_TEST_NODE!, ['-e', rewrite], { cwd: lab.repo, stdio: 'ignore' });
  try {
    for (let start = 0; start < 8; start++)
      expect((await lab.run([{ id: 'a', run: 'true' }])).stderr).not.toMatch(/error/i);
    expect((await lab.fanfold('runs', '--json')).json.map(({ status }: any) => status)).toEqual(
      Array(8).fill('completed'),
    );
  } finally {
    server.kill();
    await once(server, 'exit');
  }
});

test('files that a filter converts, as Git LFS does, are unchanged to `git diff main` in a clone', async () => {
  await using lab = await openLab({ files: { 'a.txt': 'one\n' } });
  lab.shell(`git config filter.lfs.clean 'tr a-z A-Z'; git config filter.lfs.smudge 'tr A-Z a-z'
    echo '*.bin filter=lfs' > .gitattributes; echo large > data.bin; git add -A; git -c user.name=t -c user.email=t@t commit -qm lfs`);
  const { json: report } = await lab.run([sh('a', 'echo two >> a.txt; cat data.bin; git diff --name-only main')]);
  expect(taskOf(report, 'a').receipt.text.trim()).toBe('large\na.txt');
});

/** Needs FUSE. */
function mountCaseless() {
  const scratch = makeScratch('caseless');
  const [backing, dir] = [scratch.path('backing'), scratch.path('disk')];
  for (const folder of [backing, dir]) mkdirSync(folder);
  const program = fileURLToPath(new URL('../support/caseless-disk.py', import.meta.url));
  const isMounted = spawnSync('/usr/bin/python3', [program, backing, dir], { stdio: 'ignore' }).status === 0;
  return { dir, isMounted, [Symbol.dispose]: () => void [unmount(dir), scratch.remove()] };
}

test('on a disk that ignores case, renames of case survive and a collision is refused by name', {
  tags: 'full',
}, async ({ skip }) => {
  using disk = mountCaseless();
  if (!disk.isMounted) skip('This user cannot mount a FUSE file system.');
  await using lab = await openLab();
  const cwd = makeRepo(join(disk.dir, 'repo'), { 'button.ts': 'b\n', 'main.ts': 'button\n', 'ui/a.ts': 'a\n' });
  lab.env.FANFOLD_HOME = join(disk.dir, 'data');
  const fanfold = (...args: string[]) => lab.start(args, { cwd }).ended;
  const run = (tasks: object[]) => fanfold('run', lab.plan(tasks), '--json');

  await run([
    { id: 'file', run: 'git mv button.ts Button.ts; echo Button > main.ts' },
    { id: 'folder', run: 'mv ui tmp; mv tmp UI' },
  ]);
  await fanfold('apply', 'last', '--branch', 'renamed');
  expect(git(cwd, 'ls-tree', '-r', '--name-only', 'renamed').split('\n')).toEqual(['Button.ts', 'UI/a.ts', 'main.ts']);
  expect(await fanfold('apply', 'last')).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(cwd).sort()).toEqual(['.git', 'Button.ts', 'UI', 'main.ts']);
  await fanfold('undo', 'last');
  expect(readdirSync(cwd).sort()).toEqual(['.git', 'button.ts', 'main.ts', 'ui']);

  const { json: report } = await run(
    ['NOTES.md', 'notes.md'].map((name, index) => ({ id: `t${index}`, run: `echo ${index} > ${name}` })),
  );
  expect(statusesOf(report)).toEqual({ t0: 'done', t1: 'done' });
  const refused = await fanfold('apply', 'last');
  expect([refused.code === 0, refused.stderr]).toEqual([
    false,
    expect.stringMatching(/notes.md.*NOTES.md|NOTES.md.*notes.md/),
  ]);
  expect(git(cwd, 'status', '--short')).toBe('');
});
