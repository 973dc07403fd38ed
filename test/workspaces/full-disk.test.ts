import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Lab, openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';
import { mayMount, mountBtrfs, mountTmpfs, unmount } from '../support/small-disk.ts';
import { clonesOf } from './support.ts';

/**
 * Moves the lab's data to a disk that the shell line `fill` fills. That is a small one where the tests may mount
 * one. Elsewhere it is a git that reports a full disk when it would save a task's files.
 */
function smallDisk(lab: Lab, mount: (dir: string) => boolean) {
  const home = lab.path('disk', 'data');
  mkdirSync(lab.path('disk'));
  const mounted = mount(lab.path('disk'));
  cpSync(lab.home, home, { recursive: true });
  lab.env.FANFOLD_HOME = home;
  const filler = lab.path('disk', 'filler');
  if (!mounted) {
    const refuse = `[ "$1" = fast-import ] && [ -e '${filler}' ] && echo 'fatal: No space left on device' >&2 && exit 128`;
    writeFiles(lab.path(), { 'bin/git': `#!/bin/sh\n${refuse}\nPATH='${lab.env.PATH}' exec git "$@"\n` });
    spawnSync('chmod', ['+x', lab.path('bin', 'git')]);
    lab.env.PATH = `${lab.path('bin')}:${lab.env.PATH}`;
  }
  return {
    home,
    fill: mounted ? `dd if=/dev/zero bs=4k >> '${filler}' 2>/dev/null` : `touch '${filler}'`,
    free: () => rmSync(filler),
    [Symbol.dispose]: () => void (mounted && unmount(lab.path('disk'))),
  };
}

const disks = [
  { name: 'a git that reports a full disk', mount: () => false },
  ...(mayMount() ? [{ name: 'a full tmpfs', mount: mountTmpfs }] : []),
];

test.each(disks)('on $name, the task fails clearly, and resume saves its work with no new call', async ({ mount }) => {
  await using lab = await openLab();
  using disk = smallDisk(lab, mount);
  const { code, json } = await lab.run([
    sh('first', 'echo first > first.txt'),
    sh('big', `head -c 8000000 /dev/urandom | tee "$LAB/big" > big.bin; ${disk.fill}; echo Made it.`, {
      depends_on: 'first',
    }),
    sh('last', 'wc -c < big.bin', { depends_on: 'big' }),
  ]);

  expect([code, statusesOf(json)]).toEqual([1, { first: 'done', big: 'failed', last: 'skipped' }]);
  expect(taskOf(json, 'big').error).toMatchObject({
    code: 'workspace',
    message: `Its changes could not be saved, and are kept in ${clonesOf(disk.home)[0]}. The disk is full.`,
  });
  const collected = await lab.fanfold('gc', '--older-than', '0', '--json');
  expect(collected.json).toMatchObject({ freed: { workspaces: 0 }, kept: { unapplied: [json.run_id] } });
  expect(taskOf((await lab.resume()).json, 'big').error.message).toContain('The disk is full.');

  disk.free();
  const resumed = (await lab.resume()).json;
  expect(resumed.tasks.map(({ receipt }: any) => receipt.text.trim())).toEqual(['', 'Made it.', '8000000']);
  expect(lab.launches()).toEqual(['first', 'big', 'last']);
  await lab.fanfold('apply', 'last');
  expect(readFileSync(join(lab.repo, 'big.bin')).equals(readFileSync(lab.path('big')))).toBe(true);
});

test('a message does not go on without work that could not be saved', async () => {
  await using lab = await openLab();
  using disk = smallDisk(lab, () => false);
  await lab.run([sh('big', `head -c 8000000 /dev/urandom > big.bin; ${disk.fill}`)]);
  const revised = await lab.fanfold('revise', 'last', 'big', 'More.', '--json');
  expect(taskOf(revised.json, 'big').error.message).toContain('could not be saved');
  expect(lab.launches()).toEqual(['big']);
});

const copyOnWrite = mayMount(mountBtrfs) ? [{ name: 'a full btrfs', mount: mountBtrfs }] : [];

test.each([...disks, ...copyOnWrite])('on $name, gc can start and frees the pool', async ({ mount }) => {
  await using lab = await openLab();
  using disk = smallDisk(lab, mount);
  await lab.run([sh('a', 'echo a > a.txt')]);
  const project = join(disk.home, 'projects', readdirSync(join(disk.home, 'projects'))[0]);
  writeFiles(project, { 'workspaces/5/left-by-a-crash': Buffer.alloc(6_000_000, 1) });
  // Btrfs finds some more room after each flush.
  for (let round = 0; round < 4; round++) spawnSync('sh', ['-c', `${disk.fill}; sync -f "$0"`, disk.home]);

  const { code, json } = await lab.fanfold('gc', '--json');
  expect([code, clonesOf(disk.home)]).toEqual([0, []]);
  expect(json.freed.bytes).toBeGreaterThan(6_000_000);
});

test('while a patch cannot be written its slot is held against other runs, until resume --fresh gives the work up', async () => {
  await using lab = await openLab();
  const patches = '"$FANFOLD_HOME/runs/$FANFOLD_RUN/artifacts"';
  const script = `echo a > a.txt; if [ -e ${patches} ]; then rm ${patches}; else touch ${patches}; fi`;
  const slotOfNewRun = async () => (await lab.run([sh('b', 'echo $FANFOLD_SLOT')])).json.tasks[0].receipt.text.trim();
  const { json } = await lab.run({ writable: [join(lab.home, 'runs')], tasks: [sh('a', script)] });
  expect(taskOf(json, 'a').error.code).toBe('workspace');

  expect(await slotOfNewRun()).toBe('1');
  expect(readFileSync(join(clonesOf(lab.home)[0], 'a.txt'), 'utf8')).toBe('a\n');
  expect((await lab.fanfold('resume', json.run_id, '--fresh')).code).toBe(0);
  expect([await slotOfNewRun(), lab.launches()]).toEqual(['0', ['a', 'b', 'a', 'b']]);
});
