import { closeSync, openSync, statSync, utimesSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { captureWorkspace } from '../../src/main/git/capture.ts';
import { privatePath } from '../../src/main/git/slot.ts';
import { prepareWorkspace } from '../../src/main/git/workspace.ts';
import { fingerprint, git, writeFiles } from '../support/repo.ts';
import { openLab, read, runId } from './lab.ts';

const stateOf = (dir: string) => fingerprint(dir, { skip: ['index'] });

test.each(['sha1', 'sha256'])('edited files, modes and links are put back in %s', async (hash) => {
  const names = ['longer', 'shorter', 'gone/deep/f', 'tool', 'plain', 'linked', 'setuid', 'to-link', 'é', 'kept'];
  const lab = openLab(Object.fromEntries(names.map((name) => [name, `${name}\n`])), [`--object-format=${hash}`]);
  lab.user(`chmod +x tool; ln -s kept link; : > empty; echo latin > "$(printf 'caf\\351')"`);
  const fresh = await lab.workspace();
  const outside = lab.scratch.path('outside');
  const { dir, slot } = await lab.task(
    `echo more | tee -a longer empty é caf* linked setuid; : > shorter; rm -r gone; chmod -x tool; chmod +x plain
     chmod u+s setuid; ln linked '${outside}'; ln -sf '${outside}' to-link; echo new > new`,
  );

  await lab.workspace(lab.base, slot);
  expect(stateOf(dir)).toEqual(stateOf(fresh.dir));
  expect(read(lab.scratch.dir, 'outside')).toBe('linked\nmore\n');
  // The first trusts the times in the index, and the second checks its hash.
  expect(lab.agent(dir, 'git diff-files; git fsck --no-dangling')).toBe('');
  const { ino, size } = statSync(join(dir, 'gone/deep/f'));
  expect(git(dir, 'ls-files', '--debug', 'gone')).toMatch(new RegExp(`ino: ${ino % 2 ** 32}\n.*\n +size: ${size}\t`));
  expect(statSync(privatePath(lab.store, slot, 'index')).mtimeMs).toBeLessThanOrEqual(Date.now());
});

test.each([
  ['edited it', 'printf B > b.txt; echo >> b.txt'],
  ['deleted it', 'rm b.txt'],
  ['put a pipe in its place', 'rm b.txt; mkfifo b.txt'],
])("a file is put back as the run's snapshot has it, though the user has since %s", async (_, script) => {
  const lab = openLab();
  const fresh = await lab.workspace();
  const { dir, slot } = await lab.task('echo c > b.txt; echo more >> a.txt');
  lab.user(script);
  await lab.workspace(lab.base, slot);
  expect(stateOf(dir)).toEqual(stateOf(fresh.dir));
});

test("a service that keeps an edited file open cannot write into the next task's patch", async () => {
  const lab = openLab();
  let held = 0;
  const { slot } = await lab.task((dir) => {
    held = openSync(join(dir, 'b.txt'), 'a');
    writeSync(held, 'early\n');
  });
  onTestFinished(() => closeSync(held));
  expect((await lab.task(() => writeSync(held, 'late\n'), lab.base, slot)).paths).toEqual([]);
});

test('whatever tasks in a row do to a slot, each starts clean and its patch has its own edits alone', async () => {
  const paths = ['a', 'd/b', 'd/e/c'];
  const lab = openLab(Object.fromEntries(paths.map((path) => [path, '0\n'])));
  const fresh = stateOf((await lab.workspace()).dir);
  // Contents of one size, written within moments of each other, are what times and sizes cannot tell apart.
  const edits = fc.dictionary(fc.constantFrom(...paths), fc.constantFrom('0\n', '1\n', '2\n', null));
  await fc.assert(
    fc.asyncProperty(edits, fc.boolean(), async (files, isNew) => {
      await prepareWorkspace(lab.store, 'slot', { runId, start: lab.base });
      const dir = join(lab.store.dir, 'workspaces', 'slot');
      expect(stateOf(dir)).toEqual(fresh);
      writeFiles(dir, { ...files, ...(isNew && { 'd/new': 'new' }) });
      const { commit } = await captureWorkspace(lab.store, 'slot', { runId, start: lab.base });
      const changed = [...Object.keys(files).filter((path) => files[path] !== '0\n'), ...(isNew ? ['d/new'] : [])];
      expect(lab.storeGit('diff-tree', '-r', '--name-only', lab.base, commit)).toBe(changed.sort().join('\n'));
    }),
    { seed: 4, numRuns: 80 },
  );
});

test('an edit made after a capture is gone at reuse', async () => {
  const lab = openLab();
  const { dir, slot } = await lab.task('echo more >> a.txt');
  writeFiles(dir, { 'b.txt': 'c\n' });
  await lab.workspace(lab.base, slot);
  expect(read(dir, 'b.txt')).toBe('b\n');
});

test('what is added to a folder that long held nothing else is gone at reuse', async () => {
  const lab = openLab({ 'd/e/a': 'a\n' });
  const { dir, slot } = await lab.workspace();
  const fresh = stateOf(dir);
  for (const script of [
    'true',
    'true',
    'touch d/e/new',
    'mkdir -p d/e/.git',
    'chmod 700 d/e',
    'rm d/e/a; mkfifo d/e/a',
  ]) {
    lab.agent(dir, script);
    // As if the folders were a minute older than the checkout.
    const later = new Date(Date.now() + 60_000);
    utimesSync(privatePath(lab.store, slot, 'index'), later, later);
    await lab.workspace(lab.base, slot);
    expect(stateOf(dir), script).toEqual(fresh);
  }
});
