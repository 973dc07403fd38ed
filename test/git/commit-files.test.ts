import { linkSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { treeOf } from '../../src/main/git/merge.ts';
import { scanWorkspace } from '../../src/main/git/scan.ts';
import { privatePath } from '../../src/main/git/slot.ts';
import { fingerprint } from '../support/repo.ts';
import { openLab } from './lab.ts';

const FILES = { 'a/x': '1', 'a.b': '2', 'a-/y': '3', a0: '4', 'gone/deep/z': '5', file: '6', 'folder/w': '7', ｚ: '8' };
// Names that sort differently as a file and as a folder, and as bytes and as UTF-16.
const EDIT = `echo more >> a/x; rm -r gone file folder; mkdir file; echo f > file/in; echo g > folder; chmod +x a0
  ln -s nowhere link; : > 😀; echo q > 'q"\\ b
c'; echo l > "$(printf 'caf\\351')"`;

test.each(['sha1', 'sha256'])(
  'a small change and a large one are saved as `git add` would save them in %s',
  async (hash) => {
    const lab = openLab(FILES, [`--object-format=${hash}`]);
    const small = await lab.task(EDIT);
    const large = await lab.task(`${EDIT}; head -c 300000 /dev/zero > big`);
    const shrunk = await lab.task('rm big', large.commit);
    const emptied = await lab.task('git rm -rq .');

    expect(await treeOf(lab.store, small.commit)).toBe(lab.agent(small.dir, 'git add -A; git write-tree').trim());
    expect(await treeOf(lab.store, large.commit)).toBe(lab.agent(large.dir, 'git add -A; git write-tree').trim());
    expect(await treeOf(lab.store, shrunk.commit)).toBe(await treeOf(lab.store, small.commit));
    expect(lab.storeGit('ls-tree', emptied.commit)).toBe('');
    expect(lab.storeGit('fsck', '--strict', '--no-dangling')).toBe('');
  },
);

test('git reads small objects of any size and any bytes', async () => {
  const lab = openLab();
  const sizes = [0, 1, 255, 256, 257, 3989, 3990, 3991, 70_000];
  const { dir, commit } = await lab.task(
    sizes.map((n) => `head -c ${n} /dev/zero | tr '\\0' '\\377' > f${n}`).join('\n'),
  );
  expect(lab.storeGit('fsck', '--strict', '--no-dangling')).toBe('');
  expect(await treeOf(lab.store, commit)).toBe(lab.agent(dir, 'git add -A; git write-tree').trim());
});

test("a reused clone's .git is never written through a link to something else", async () => {
  const lab = openLab();
  const [hard, soft] = [lab.scratch.path('hard'), lab.scratch.path('soft')];
  const { dir } = await lab.task(
    `echo mine | tee '${hard}' > '${soft}'; ln -sf '${soft}' .git/packed-refs`,
    undefined,
    'slot',
  );
  lab.agent(dir, 'rm .git/info/exclude; echo "[alias] x = y" >> .git/config; chmod 400 .git/HEAD');
  linkSync(hard, join(dir, '.git/info/exclude'));

  await lab.workspace(lab.base, 'slot');
  expect([readFileSync(hard, 'utf8'), readFileSync(soft, 'utf8')]).toEqual(['mine\n', 'mine\n']);
  const fresh = await lab.workspace();
  expect(fingerprint(dir, { skip: ['index'] })).toEqual(fingerprint(fresh.dir, { skip: ['index'] }));
});

test.each(['sha1', 'sha256'])('edits that keep size and time are seen in %s, and gone at reuse', async (hash) => {
  const files = { same: 'aa', touched: 'bb', 'x/f': 'cc', 'y/f': 'dd', 'z/gone': 'ee', kept: 'ff' };
  const lab = openLab(files, [`--object-format=${hash}`]);
  lab.user('ln -s same link');
  const { dir, slot, start } = await lab.workspace();
  const fresh = fingerprint(dir, { skip: ['index'] });
  lab.agent(
    dir,
    `cp -p same ../time; printf AA > same; touch -r ../time same; touch touched; ln -sf kept link
     mv x t; mv y x; mv t y; rm z/gone`,
  );

  const { tracked } = await scanWorkspace(lab.store, slot, start);
  expect(Object.fromEntries(tracked)).toEqual({
    link: '120000',
    same: '100644',
    'x/f': '100644',
    'y/f': '100644',
    'z/gone': '000000',
  });
  await lab.workspace(start, slot);
  expect(fingerprint(dir, { skip: ['index'] })).toEqual(fresh);
  expect(lab.agent(dir, 'git diff-index HEAD')).toBe('');
  const timesOf = (name: string) => statSync(privatePath(lab.store, slot, name));
  const readyAt = timesOf('state.json').ctimeMs;
  expect(timesOf('index').mtimeMs, 'an index from the future would hide edits').toBeLessThanOrEqual(readyAt);
  expect((await lab.task('touch kept', start, slot)).commit).toBe(start);
});

test("a file that is named like one of Electron's archives is a file", async () => {
  const lab = openLab({ 'old.asar': 'old' });
  expect((await lab.roundTrip('echo more >> old.asar; echo new > new.asar')).paths).toEqual(['new.asar', 'old.asar']);
});
