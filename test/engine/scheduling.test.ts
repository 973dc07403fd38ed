import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { fingerprint, git, writeFiles } from '../support/repo.ts';

const twentyLines = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join('');

test('in a chain, a task sees its dependency’s edit, its patch has only its own, and applying it brings both', async () => {
  await using lab = await openLab({ files: { 'a.txt': 'a\n' } });
  writeFiles(lab.repo, { 'a.txt': 'uncommitted\n', 'untracked.txt': 'new\n' });
  const before = fingerprint(lab.repo);

  const { code, json } = await lab.run([
    sh('first', 'echo first >> a.txt'),
    sh('second', 'cat a.txt untracked.txt > b.txt', { depends_on: ['first'] }),
    sh('other', 'echo other > c.txt'),
  ]);

  expect(code).toBe(0);
  expect(fingerprint(lab.repo)).toEqual(before);
  const { patch } = taskOf(json, 'second').receipt;
  expect(patch).toMatchObject({ changed: true, files: ['b.txt'] });
  git(lab.repo, 'apply', '--check', join(json.run_dir, patch.patch));

  expect((await lab.fanfold('apply', 'last', 'second', '--json')).json.files).toEqual(['a.txt', 'b.txt']);
  expect(lab.read('b.txt')).toBe('uncommitted\nfirst\nnew\n');
  expect(existsSync(join(lab.repo, 'c.txt'))).toBe(false);
});

test('in a diamond, the last task sees both branches’ edits of one file, and git applies each patch in turn', async () => {
  await using lab = await openLab({ files: { 'f.txt': twentyLines } });
  const { json } = await lab.run([
    sh('top', 'echo top > top.txt'),
    sh('left', "sed -i 's/^line 2$/left/' f.txt", { depends_on: 'top' }),
    sh('right', "sed -i 's/^line 19$/right/' f.txt", { depends_on: 'top' }),
    sh('bottom', 'cat top.txt f.txt | grep -v line > seen.txt', { depends_on: ['left', 'right'] }),
  ]);

  expect(taskOf(json, 'bottom').receipt.patch.files).toEqual(['seen.txt']);
  for (const { receipt } of json.tasks) git(lab.repo, 'apply', join(json.run_dir, receipt.patch.patch));
  expect(lab.read('seen.txt')).toBe('top\nleft\nright\n');
  expect(lab.read('f.txt')).toBe(twentyLines.replace('line 2\n', 'left\n').replace('line 19\n', 'right\n'));
});

test('a task starts when its own dependencies finish, without waiting for the rest of their wave', async () => {
  await using lab = await openLab();
  // With a barrier between waves, `slow` would wait for ever.
  const { json } = await lab.run([
    sh('slow', 'await next-ran'),
    sh('quick', 'true'),
    sh('next', 'mark next-ran', { depends_on: 'quick' }),
  ]);
  expect(json.status).toBe('completed');
});

test('with one slot, the task with the longest remaining path goes first', async () => {
  await using lab = await openLab();
  const tasks = [
    sh('alone', 'true'),
    sh('a', 'true'),
    sh('b', 'true', { depends_on: 'a' }),
    sh('c', 'true', { depends_on: 'b' }),
  ];
  await lab.run({ tasks }, '--concurrency', '1');
  expect(lab.launches()).toEqual(['a', 'b', 'alone', 'c']);
});

test('no more tasks run than the concurrency allows, each in its own slot and clone', async () => {
  await using lab = await openLab();
  const line =
    'mkdir "$LAB/slot-$FANFOLD_SLOT" || exit 1; sleep 0.2; rmdir "$LAB/slot-$FANFOLD_SLOT"; echo $FANFOLD_SLOT';
  const { json } = await lab.run({ concurrency: 2, tasks: ['a', 'b', 'c', 'd', 'e'].map((id) => sh(id, line)) });
  expect(json.status).toBe('completed');
  expect(new Set(json.tasks.map((task: any) => task.receipt.text.trim()))).toEqual(new Set(['0', '1']));
  const [project] = readdirSync(join(lab.home, 'projects'));
  const workspaces = join(lab.home, 'projects', project, 'workspaces');
  expect(readdirSync(workspaces).filter((name) => /^\d+$/.test(name)).length).toBeLessThanOrEqual(2);
});

test('a failure skips its descendants only, and keeps the partial patch', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    sh('bad', 'echo half > half.txt; echo it broke >&2; exit 3'),
    sh('child', 'true', { depends_on: 'bad' }),
    sh('grandchild', 'true', { depends_on: ['child', 'other'] }),
    sh('other', 'true'),
  ]);

  expect(code).toBe(1);
  expect(json.status).toBe('failed');
  expect(statusesOf(json)).toEqual({ bad: 'failed', child: 'skipped', grandchild: 'skipped', other: 'done' });
  expect(json.warnings[0]).toEqual({ task: 'bad', error: expect.stringMatching(/^agent_error.*it broke/s) });
  expect(taskOf(json, 'grandchild').error.code).toBe('dependency');
  expect(lab.patchOf(json, 'bad')).toContain('+half');
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual([]);
  expect((await lab.fanfold('apply', 'last', 'bad', '--json')).json.files).toEqual(['half.txt']);
});

test('after an optional task fails, dependents get its partial text and its ancestors’ code, but not its own', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    sh('root', 'touch root.txt'),
    sh('maybe', 'touch maybe.txt; echo got this far; exit 1', { depends_on: 'root', required: false }),
    sh('last', 'ls *.txt', { depends_on: 'maybe' }),
  ]);

  expect([code, json.status, json.warnings[0].task]).toEqual([0, 'completed', 'maybe']);
  expect(taskOf(json, 'last').receipt.text.trim()).toBe('root.txt');
  expect(lab.promptOf('last')).toMatch(/INCOMPLETE[\s\S]*got this far/);
});

test('an edge carries text: cut at the limit, with the rest in a file, and nothing from a silent task', async () => {
  await using lab = await openLab();
  await lab.run({
    context_limit: 10,
    tasks: [
      { id: 'long', run: 'printf 0123456789abcdef' },
      { id: 'silent', run: 'true' },
      sh('reader', 'true # {{long.text}}', { depends_on: ['long', 'silent'], role: 'Reader' }),
    ],
  });
  const prompt = lab.promptOf('reader');
  expect(prompt).toContain('Your role: Reader');
  expect(prompt).toContain('# 0123456789abcdef\n[long]:0123456789\n');
  expect(prompt).not.toContain('[silent]');
  expect(readFileSync(/\/\S+\.txt/.exec(prompt)![0], 'utf8')).toBe('0123456789abcdef');
});

test('templates expand once, and reach a command as one literal argument', async () => {
  await using lab = await openLab();
  const nasty = `$(touch pwned); it's "{{args.n}}" \`id\``;
  const tasks = [
    sh('edit', 'echo x > x.txt'),
    { id: 'say', run: 'printf "%s|" {{args.value}} {{args.n}}' },
    { id: 'again', depends_on: ['say', 'edit'], run: ['printf', '%s%s', '{{say.text}}', '{{edit.patch}}'] },
  ];
  const { json } = await lab.run({ args: { value: '', n: 5 }, tasks }, '--arg', `value=${nasty}`);
  expect(taskOf(json, 'say').receipt).toMatchObject({
    text: `${nasty}|5|`,
    patch: { changed: false, files: [], patch: '' },
  });
  expect(taskOf(json, 'again').receipt.text.trim()).toBe(`${nasty}|5|${lab.patchOf(json, 'edit')}`.trim());
  expect(json.spend.output_tokens).toBe(0);
});

test('a task in place works in the user’s folder, has no patch, and is warned about', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([sh('here', 'pwd > where.txt', { isolation: 'none' })]);
  expect(lab.read('where.txt')).toBe(`${lab.repo}\n`);
  expect(taskOf(json, 'here').receipt).toMatchObject({ patch: null, workspace: lab.repo });
  expect(json.warnings).toEqual([{ task: 'here', error: expect.stringContaining('in place') }]);
});

test('conflicting dependencies: an agent is told to resolve them, and markers left or a command fail', async () => {
  await using lab = await openLab({ files: { 'f.txt': 'old\n' } });
  const both = { depends_on: ['a', 'b'] };
  const { json } = await lab.run([
    sh('a', 'echo a > f.txt'),
    sh('b', 'echo b > f.txt'),
    sh('resolves', "grep -c '^<<<<<<<' f.txt; echo ab > f.txt", both),
    sh('ignores', 'true', both),
    { id: 'command', run: 'true', ...both },
    { id: 'later', run: 'cat f.txt', depends_on: ['a', 'b', 'resolves'] },
  ]);

  expect(lab.promptOf('resolves')).toMatch(/conflicts in:\n- f\.txt\nResolve/);
  expect(taskOf(json, 'resolves').receipt.text.trim()).toBe('1');
  for (const id of ['ignores', 'command'])
    expect(taskOf(json, id).error).toMatchObject({ code: 'conflict', files: ['f.txt'] });
  expect(taskOf(json, 'later').receipt.text.trim()).toBe('ab');

  const refused = await lab.fanfold('apply', 'last', 'a', 'b', '--json');
  expect([refused.code, refused.json.error.files, lab.read('f.txt')]).toEqual([1, ['f.txt'], 'old\n']);
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.read('f.txt')).toBe('ab\n');
});

test('the repository’s path in a prompt leads to the clone, and so does the path of a dependency’s clone', async () => {
  await using lab = await openLab();
  const before = fingerprint(lab.repo);
  const { json } = await lab.run([
    sh('first', `echo x > ${lab.repo}/x.txt; echo "$PWD/../9/x.txt" | xargs realpath -m # ${lab.repo}-other`),
    sh('second', 'true', { depends_on: 'first' }),
  ]);
  expect(fingerprint(lab.repo)).toEqual(before);
  expect(taskOf(json, 'first').receipt.patch.files).toEqual(['x.txt']);
  expect(lab.promptOf('first')).toContain(`${lab.repo}-other`);
  expect(json.warnings).toEqual([{ task: 'first', error: expect.stringContaining("clone's path") }]);
  expect(lab.promptOf('second')).toContain(`[first]:${taskOf(json, 'second').receipt.workspace}/x.txt`);
});

test('with a subfolder opened, the task starts in it and its patch has paths from the top', async () => {
  await using lab = await openLab({ files: { 'apps/web/a.txt': 'a\n', 'top.txt': 'top\n' } });
  const { json } = await lab.run([sh('edit', 'cat ../../top.txt >> a.txt')], '--repo', 'apps/web');
  expect(taskOf(json, 'edit').receipt.patch.files).toEqual(['apps/web/a.txt']);
});

test('any valid id works, also one that names a property of every object', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([
    sh('__proto__', 'echo 1 > a; echo $FANFOLD_TASK'),
    sh('constructor', 'echo 2 > b', { depends_on: '__proto__' }),
    sh('résumé-東京', 'cat a b', { depends_on: 'constructor' }),
  ]);
  expect(json.tasks.map((task: any) => task.receipt.text.trim())).toEqual(['__proto__', '', '1\n2']);
});
