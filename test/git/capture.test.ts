import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureWorkspace } from '../../src/main/git/capture.ts';
import { readPatch } from '../../src/main/git/patch.ts';
import { readBlob } from '../../src/main/git/trees.ts';
import { parkWorkspace } from '../../src/main/git/workspace.ts';
import { git, writeFiles } from '../support/repo.ts';
import { contents, lines, openLab, read, runId } from './lab.ts';

const binary = (seed: number, length = 300) => Uint8Array.from({ length }, (_, at) => (at * seed) % 256);

test('an edited and an added binary file make the round trip', async () => {
  const lab = openLab({ 'old.png': binary(3) });
  const large = Buffer.concat(Array.from({ length: 9000 }, (_, at) => Buffer.from(`\0${Math.sin(at)}`)));
  const { changes, commit } = await lab.roundTrip({ 'old.png': binary(5), 'new.png': large });
  expect(changes).toMatchObject([
    { path: 'new.png', status: 'added', binary: true, oldMode: '000000', newMode: '100644' },
    { path: 'old.png', status: 'modified', binary: true, additions: 0, deletions: 0 },
  ]);
  expect(large.equals(await readBlob(lab.store, `${commit}:new.png`))).toBe(true);
});

test('a rename with an edit shows as a rename, beside a deletion', async () => {
  const lab = openLab();
  const task = await lab.roundTrip({ 'a.txt': null, 'a/moved.txt': lines({ 3: 'new' }), 'b.txt': null });
  expect(task.changes).toMatchObject([
    { path: 'a/moved.txt', oldPath: 'a.txt', status: 'renamed', additions: 1, deletions: 1 },
    { path: 'b.txt', status: 'deleted', additions: 0, deletions: 1 },
  ]);
  const patch = Buffer.from(await readPatch(lab.store, lab.base, task.commit)).toString();
  expect(patch).toContain('rename from a.txt');
  expect(patch).toContain('--- a/b.txt\n+++ /dev/null');
});

test('an executable bit, a dangling link and a file turned into a link make the round trip', async () => {
  const { changes } = await openLab().roundTrip('chmod +x a.txt; ln -s nowhere dangling; ln -sf a.txt b.txt');
  expect(changes.map(({ path, newMode }) => `${path} ${newMode}`)).toEqual([
    'a.txt 100755',
    'b.txt 120000',
    'dangling 120000',
  ]);
});

test('CRLF and mixed line endings keep their bytes, and the diff is one line', async () => {
  const lab = openLab({ '.gitattributes': '*.bat text eol=crlf\n', 'run.bat': lines({}, '\r\n') });
  const task = await lab.roundTrip({ 'run.bat': lines({ 5: 'new' }, '\r\n'), 'mixed.txt': 'a\r\nb\nc\r\n' });
  expect(task.changes[1]).toMatchObject({ path: 'run.bat', additions: 1, deletions: 1 });
  git(lab.top, 'apply', '--whitespace=nowarn', task.file);
  expect(contents(lab.top)).toEqual(contents(task.dir));
});

test('odd encodings, empty files and a missing last newline make the round trip; an empty folder is left out', async () => {
  const { paths } = await openLab().roundTrip(
    `printf 'caf\\351\\n' > latin1; printf '\\377\\376h\\000i\\000' > utf16; : > empty; : > a.txt; printf b > b.txt; mkdir hollow`,
  );
  expect(paths).toEqual(['a.txt', 'b.txt', 'empty', 'latin1', 'utf16']);
});

test('commits on two branches, staged files and untracked files are all in one patch', async () => {
  const { paths, warnings } = await openLab().roundTrip(`
    echo 1 > first; git add .; git commit -qm first; git switch -qc other
    echo 2 > second; git add .; git commit -qm second
    echo 3 > staged; git add staged; echo 4 > untracked`);
  expect(paths).toEqual(['first', 'second', 'staged', 'untracked']);
  expect(warnings).toEqual([]);
});

test('work left in a stash or on another branch is named in a warning', async () => {
  const lab = openLab();
  lab.user('git switch -qc unmerged; git commit -q --allow-empty -m mine; git switch -q main');
  const { paths, warnings } = await lab.task(`
    echo 1 > a.txt; git stash -q
    git switch -qc side; echo 2 > side; git add .; git commit -qm side; git switch -q -; echo 3 > kept`);
  expect(paths).toEqual(['kept']);
  expect(warnings).toEqual([expect.stringContaining('the branch side'), expect.stringContaining('a stash')]);
});

test.each([
  ['deletes .git', 'rm -rf .git'],
  ['leaves a lock and a corrupt index', 'echo junk > .git/index; : > .git/index.lock; echo junk > .git/HEAD'],
])('the work is kept when the agent %s', async (_, wreck) => {
  const { paths } = await openLab().roundTrip(`echo new > b.txt; echo x > x.global; ${wreck}`);
  expect(paths).toEqual(['b.txt']);
});

test('repositories that the agent makes become plain files, under the outer ignore rules', async () => {
  const lab = openLab({ '.gitignore': '*.log\n', was: 'a file\n' });
  const commit = 'git -c user.name=a -c user.email=a@b -c core.hooksPath=/dev/null -c commit.gpgSign=false';
  const { changes } = await lab.roundTrip(`
    rm was; for d in bare bare/inner full was; do ${commit} init -q $d; echo $d > $d/f; echo x > $d/x.log; done
    for d in full was; do (cd $d; export GIT_CONFIG_GLOBAL=/dev/null; git add f; ${commit} commit -qm x); done`);
  expect(changes.map(({ path, newMode }) => `${path} ${newMode}`)).toEqual([
    'bare/f 100644',
    'bare/inner/f 100644',
    'full/f 100644',
    'was 000000',
    'was/f 100644',
  ]);
});

test('new ignore rules hide no tracked edit and no forced file', async () => {
  const { paths } = await openLab().roundTrip(`
    printf 'b.txt\\n*.log\\nout/\\n' > .gitignore; echo new > b.txt; mkdir out
    echo 1 > forced.log; echo 1 > out/forced; git add -f forced.log out/forced
    echo 2 > plain.log; echo 2 > out/plain; echo 3 > mine.global`);
  expect(paths).toEqual(['.gitignore', 'b.txt', 'forced.log', 'out/forced']);
});

test('build noise is dropped even if committed, but a tracked fixture of that name is kept', async () => {
  const { paths } = await openLab({ 'fixtures/node_modules/old.js': 'old\n' }).roundTrip(`
    mkdir -p node_modules/x src/__pycache__; echo 1 > node_modules/x/i.js; echo 2 > src/__pycache__/m.pyc
    echo 3 > fixtures/node_modules/old.js; echo 4 > fixtures/node_modules/new.js; git add -A; git commit -qm all`);
  expect(paths).toEqual(['fixtures/node_modules/new.js', 'fixtures/node_modules/old.js']);
});

test('a patch has the usual prefixes, no colour and no converted text, whatever the configuration', async () => {
  const { patch } = await openLab().roundTrip({ 'b.txt': 'new\n' });
  expect(patch.replace(/^index .*\n/m, '')).toBe(
    'diff --git a/b.txt b/b.txt\n--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-b\n+new\n',
  );
});

test('a file becomes a folder, and folders become a file and a link', async () => {
  const lab = openLab({ file: 'file\n', 'one/deep/x': 'x\n', 'two/y': 'y\n' });
  const task = await lab.roundTrip(
    'rm -r file one; mkdir file; echo in > file/in; echo one > one; mv two ../outside; ln -s ../outside two',
  );
  expect(task.applied).toEqual(contents(task.dir));
});

test('a same-size edit straight after checkout is captured, and no edit gives no patch', async () => {
  const lab = openLab();
  for (const letter of 'cde') {
    expect((await lab.task({ 'b.txt': `${letter}\n` }, undefined, 'pooled')).patch).toContain(`+${letter}`);
  }
  const idle = await lab.task('touch a.txt', undefined, 'pooled');
  expect(idle).toMatchObject({ commit: lab.base, paths: [] });
  expect(existsSync(idle.file)).toBe(false);
});

test('a name that git reserves is left out with a warning, so that later tasks can start', async () => {
  const lab = openLab();
  const task = await lab.task({ '.GIT/config': 'x', ok: 'ok\n' });
  expect(task).toMatchObject({ paths: ['ok'], warnings: [expect.stringContaining('.GIT/config')] });
  expect(read((await lab.workspace(task.commit)).dir, 'ok')).toBe('ok\n');
});

test('a capture can be repeated after a crash left locks, and against an earlier start', async () => {
  const lab = openLab();
  const first = await lab.task({ one: '1\n' });
  const { slot, dir } = await lab.task({ two: '2\n' }, first.commit);
  writeFileSync(join(lab.store.dir, 'slots', slot, 'index.lock'), '');
  writeFiles(dir, { '.git/index.lock': '', three: '3\n' });
  const { commit } = await captureWorkspace(lab.store, slot, { runId, start: lab.base });
  expect(lab.storeGit('diff', '--name-only', lab.base, commit)).toBe('one\nthree\ntwo');
  expect(lab.storeGit('log', '-1', '--format=%P', commit)).toBe(lab.base);
  expect(existsSync(join((await lab.workspace(lab.base, slot)).dir, 'two'))).toBe(false);
});

test('a workspace that is missing, parked, or of another run is never taken for a change', async () => {
  const lab = openLab();
  const { slot, dir, start } = await lab.task({ one: '1\n' });
  expect((await captureWorkspace(lab.store, 'unknown', { runId, start })).commit).toBe(start);
  expect((await captureWorkspace(lab.store, slot, { runId: 'other', start })).commit).toBe(start);
  await parkWorkspace(lab.store, slot);
  expect((await captureWorkspace(lab.store, slot, { runId, start })).commit).toBe(start);
  await lab.workspace(start, slot);
  rmSync(dir, { recursive: true });
  expect(await captureWorkspace(lab.store, slot, { runId, start })).toEqual({
    commit: start,
    isGone: true,
    warnings: [],
  });
});
