// Work that is not simply an edit of the files in a clone.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, scripted, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { commitFiles, git, writeFiles } from '../support/repo.ts';

test('a new ignored file is kept and named, unlike caches, build output and what is past the limit', async () => {
  await using lab = await openLab({
    files: { '.gitignore': 'lib/\ndist/\n*.log\n__pycache__/\n*.bin\n', 'web/a.js': '' },
  });
  const made = ['web/lib/api.js', 'dist/out.js', 'test.log', 'web/__pycache__/a.pyc'];
  const line = `for f in ${made.join(' ')}; do mkdir -p $(dirname $f); echo precious > $f; done; truncate -s 11M big.bin`;
  const { json: report } = await lab.run([sh('a', `${line}; echo x > web/a.js`)]);

  expect(taskOf(report, 'a').receipt.patch.files).toEqual(['web/a.js']);
  expect(warningsOf(report)).toMatch(
    /^Git ignores web\/lib\/api.js, so .* It is kept.*\nGit ignores big.bin, which is not kept.*10 MiB/,
  );
  const { dir } = (await lab.fanfold('checkout', 'last', 'a', '--json')).json;
  expect([...made, 'big.bin'].filter((path) => existsSync(join(dir, path)))).toEqual(['web/lib/api.js']);
  expect(readFileSync(join(dir, 'web/lib/api.js'), 'utf8')).toBe('precious\n');

  const { json: revised } = await lab.fanfold('revise', 'last', 'a', 'Add it.', '--json');
  expect(statusesOf(revised)).toEqual({ a: 'done' });
});

test.each([
  'git checkout -q -b feat main',
  'git switch -q --detach main~1',
  'git reset -q --hard main',
  'git reset -q --hard main~1',
  'git reset -q --soft main~1',
  'git checkout -q --orphan fresh',
])("after `%s`, a patch deletes neither the user's nor a dependency's work", async (move) => {
  await using lab = await openLab({ files: { 'old.txt': 'old\n' } });
  commitFiles(lab.repo, { 'committed.txt': 'mine\n' });
  writeFiles(lab.repo, { 'draft.txt': 'mine\n', 'old.txt': 'edited\n' });
  const { json: report } = await lab.run([
    sh('a', 'echo a > a.txt'),
    sh('b', `${move}; echo b > b.txt; git add -A; git commit -qm b`, { depends_on: ['a'] }),
  ]);
  expect(taskOf(report, 'b').receipt.patch.files).toEqual(['b.txt']);
  await lab.fanfold('apply', 'last');
  expect(readdirSync(lab.repo)).toEqual(['.git', 'a.txt', 'b.txt', 'committed.txt', 'draft.txt', 'old.txt']);
  expect(lab.read('old.txt')).toBe('edited\n');
});

test('a stash and a side branch survive a rate limit and a revision', { tags: 'full' }, async () => {
  await using lab = await openLab({ real: true, files: { 'a.txt': 'one\n' } });
  const aside =
    'git switch -qc side; touch b.txt; git add b.txt; git commit -qm b; git switch -q -; echo two >> a.txt; git stash';
  const limited = { status: 429, times: 2, headers: { 'retry-after': '1' } };
  const steps = [{ run: aside }, limited, { run: 'git stash pop' }, { say: 'One.' }];
  const { json: report } = await lab.run([scripted('a', 'claude', steps)]);
  expect(taskOf(report, 'a').receipt.patch.files).toEqual(['a.txt']);
  expect(warningsOf(report)).toMatch(/left work in the branch side/);

  const { prompt } = scripted('a', 'claude', [{ run: 'git checkout side -- b.txt' }, { say: 'Two.' }]);
  const { json: revised } = await lab.fanfold('revise', 'last', 'a', prompt, '--json');
  expect(taskOf(revised, 'a').receipt.patch.files).toEqual(['a.txt', 'b.txt']);
});

test("no linked worktree is in a snapshot or a patch, and work left in an agent's is named", async () => {
  await using lab = await openLab({ files: { 'a.txt': 'one\n' } });
  git(lab.repo, 'worktree', 'add', '-q', '.claude/worktrees/other', '-b', 'other');
  const { json: report } = await lab.run([
    sh('a', 'git ls-files; git worktree add -q trees/own; echo two >> trees/own/a.txt; touch b.txt'),
  ]);
  expect(taskOf(report, 'a').receipt).toMatchObject({
    text: expect.stringMatching(/^a.txt\s*$/),
    patch: { files: ['b.txt'] },
  });
  expect(warningsOf(report)).toMatch(/linked worktree at trees\/own/);
});

test('a transcript keeps its start and its end, and no more than the cap', async () => {
  await using lab = await openLab();
  const run = `echo FIRST; yes ${'x'.repeat(2000)} | head -n 45000; echo LAST`;
  const { json: report } = await lab.run([{ id: 'a', run }]);
  expect(statusesOf(report)).toEqual({ a: 'done' });
  expect(Number(lab.shell(`du -sm ${report.run_dir} | cut -f1`))).toBeLessThan(75);
  const { stdout } = await lab.fanfold('logs', 'last', 'a');
  expect(stdout.replace(/^.*xxx.*\n/gm, '')).toMatch(/FIRST.*reached 64 MiB.*bytes are left out here.*LAST/s);
});
