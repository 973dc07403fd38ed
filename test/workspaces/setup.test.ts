import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Lab, openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { commitFiles, fingerprint, git, writeFiles } from '../support/repo.ts';
import { clonesOf, linesOf, openAwkwardLab } from './support.ts';

const NOTE = 'echo "$FANFOLD_TASK" >> "$LAB/setups"';
const INSTALL = `${NOTE}; mkdir -p deps/lib && cp package-lock.json deps/lib/version`;
const project = { '.gitignore': 'deps\nbuild\n.env*\n', 'package-lock.json': 'one\n', 'a.txt': 'a\n' };
const setups = (lab: Lab) => linesOf(lab.path('setups'));
const chain = (...lines: [string, string][]) =>
  lines.map(([id, line], index) => sh(id, line, index > 0 ? { depends_on: lines[index - 1][0] } : {}));
const textOf = (report: any, id: string) => taskOf(report, id).receipt.text.trim();

test('copied files are there for setup and the agent, stay out of the patch and the pool, and a missing one warns', async () => {
  await using lab = await openAwkwardLab({ ...project, 'apps/web/index.js': '', '.worktreeinclude': '.env.test\n' });
  writeFiles(lab.repo, { '.env': 'top\n', 'apps/web/.env.local': 'web\n', '.env.test': 'test\n', '.env.other': 'no' });
  const before = fingerprint(lab.repo);

  const { code, json } = await lab.run({
    copy: ['.env', 'apps/web/.env.local', '.env.missing'],
    setup: 'cat .env apps/web/.env.local > "$LAB/seen"; echo generated > made.txt; echo setup >> apps/web/index.js',
    tasks: [sh('edit', 'cat .env* apps/web/.env.local made.txt; echo x | tee -a .env a.txt >> apps/web/.env.local')],
  });

  expect(code).toBe(0);
  expect(linesOf(lab.path('seen'))).toEqual(['top', 'web']);
  expect(textOf(json, 'edit')).toBe('top\ntest\nweb\ngenerated');
  expect(taskOf(json, 'edit').receipt.patch.files).toEqual(['a.txt']);
  expect(json.warnings).toEqual([{ task: null, error: expect.stringContaining('.env.missing') }]);
  expect(fingerprint(lab.repo)).toEqual(before);
  const [clone] = clonesOf(lab.home);
  expect(Object.keys(fingerprint(clone)).filter((path) => path.includes('.env'))).toEqual([]);
});

test('a copy pattern that leaves the repository is refused before a run exists', async () => {
  await using lab = await openLab();
  const { code, stderr } = await lab.run({ copy: ['../secret'], tasks: [sh('a', 'true')] });
  expect([code, stderr]).toEqual([2, expect.stringContaining('../secret')]);
  expect(lab.events()).toEqual([]);
});

test('setup has the task’s environment and the args, prints to the transcript, and is outside the timeout', async () => {
  await using lab = await openLab({ files: { 'app/a.txt': 'a\n' } });
  const plan = {
    args: { word: 'two words; false' },
    setup: 'env > "$LAB/env"; echo installing {{args.word}}; sleep 3.2',
    tasks: [{ id: 'quick', run: 'echo answer', timeout_s: 3 }],
  };
  const { json } = await lab.run(plan, '--repo', join(lab.repo, 'app'));

  expect(textOf(json, 'quick')).toBe('answer');
  const env = linesOf(lab.path('env'));
  expect(env).toEqual(expect.arrayContaining([`FANFOLD_RUN=${json.run_id}`, 'FANFOLD_TASK=quick', 'FANFOLD_SLOT=0']));
  expect(env).toContain(`PWD=${clonesOf(lab.home)[0]}/app`);
  expect(env.filter((line) => /^(ELECTRON_|NODE_CHANNEL)/.test(line))).toEqual([]);
  expect((await lab.fanfold('logs', 'last', 'quick')).stdout).toMatch(/Setup:.*installing two words; false\n.*answer/s);
});

test('a failed setup costs nothing and starts no agent, and resume tries it again', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run({
    setup: 'touch half; test -e "$LAB/marks/online" || { echo no network >&2; exit 7; }',
    tasks: [sh('a', 'echo a > a.txt')],
  });

  expect(code).toBe(1);
  expect(taskOf(json, 'a').error).toMatchObject({ code: 'setup', message: expect.stringMatching(/7.*no network/s) });
  expect([json.spend.input_tokens, json.spend.output_tokens, lab.launches()]).toEqual([0, 0, []]);
  lab.mark('online');
  expect(taskOf((await lab.resume()).json, 'a').receipt.patch.files).toEqual(['a.txt']);
});

test('stop ends a setup, and a crash never takes its output or its files for the task’s', async () => {
  await using lab = await openLab();
  const setup = `echo from-setup | tee made.txt; touch "$LAB/marks/began"; until [ -e "$LAB/marks/go" ]; do sleep 0.03; done`;
  const first = lab.startRun({ setup, tasks: [sh('a', 'echo a > a.txt; mark working; await finish; echo own')] });
  await lab.awaitMark('began');
  await lab.fanfold('stop', 'last');
  expect(statusesOf((await first.ended).json)).toEqual({ a: 'cancelled' });
  expect([lab.strays(), lab.launches()]).toEqual([[], []]);

  lab.mark('go');
  const second = lab.start(['resume', 'last']);
  await lab.awaitMark('working');
  second.child.kill('SIGKILL');
  await second.ended;
  expect((await lab.fanfold('diff', 'last', 'a', '--json')).json.files).toMatchObject([{ path: 'a.txt' }]);
  expect(textOf(await lab.status(), 'a')).toBe('');
});

test('what setup made is kept across tasks and runs, until the command, a lock file or a copied file changes', async () => {
  await using lab = await openAwkwardLab(project);
  writeFiles(lab.repo, { '.env': 'A=1\n' });
  const run = async (tasks: object[], setup = INSTALL) =>
    (await lab.run({ setup, setup_inputs: ['package-lock.json'], copy: ['.env'], tasks })).json;

  const report = await run(
    chain(
      ['first', 'echo b >> a.txt'],
      ['bump', 'cat deps/lib/version; echo two > package-lock.json'],
      ['after', 'cat deps/lib/version'],
    ),
  );
  expect([textOf(report, 'bump'), textOf(report, 'after')]).toEqual(['one', 'two']);
  await run([sh('back', 'true')]);
  expect(textOf(await run([sh('kept', 'cat deps/lib/version .env')]), 'kept')).toBe('one\nA=1');
  writeFiles(lab.repo, { '.env': 'A=2\n' });
  await run([sh('copied', 'true')]);
  await run([sh('command', 'true')], `${INSTALL}; true`);
  expect(setups(lab)).toEqual(['first', 'after', 'back', 'copied', 'command']);
});

test('a task gets what setup made and nothing that the slot’s last task did to it', async () => {
  await using lab = await openLab({ files: project });
  const { json } = await lab.run({
    setup: INSTALL,
    tasks: chain(
      ['adds', 'mkdir deps/.cache build; touch deps/.cache/x deps/lib/extra build/out'],
      ['edits', 'find deps build -type f 2>/dev/null; echo hacked > deps/lib/version'],
      ['deletes', 'cat deps/lib/version; rm deps/lib/version'],
      ['last', 'cat deps/lib/version; touch deps/litter'],
    ),
  });

  expect(['edits', 'deletes', 'last'].map((id) => textOf(json, id))).toEqual(['deps/lib/version', 'one', 'one']);
  expect(setups(lab)).toEqual(['adds', 'deletes', 'last']);
  expect(readdirSync(join(clonesOf(lab.home)[0], 'deps'))).toEqual(['lib']);
});

test.each([
  ['edits a copied file', `${INSTALL}; echo PORT=1 >> .env`, 'A=1\nPORT=1'],
  ['leaves nothing in the workspace', NOTE, 'A=1'],
])('a setup that %s runs for every task', async (_, setup, seen) => {
  await using lab = await openLab({ files: project });
  writeFiles(lab.repo, { '.env': 'A=1\n' });
  const { json } = await lab.run({ setup, copy: ['.env'], tasks: chain(['a', 'true'], ['b', 'cat .env']) });
  expect([setups(lab), textOf(json, 'b')]).toEqual([['a', 'b'], seen]);
});

test('a secret copied into a folder that setup fills leaves the pool, and the rest of the folder stays', async () => {
  await using lab = await openLab({ files: project });
  writeFiles(lab.repo, { 'deps/token': 'secret\n' });
  await lab.run({ setup: INSTALL, copy: ['deps/token'], tasks: [sh('a', 'cat deps/token')] });
  expect(readdirSync(join(clonesOf(lab.home)[0], 'deps'))).toEqual(['lib']);
});

test('with `base`, tasks start from that ref, and their change applies to the tree as it is', async () => {
  await using lab = await openAwkwardLab({ 'a.txt': 'old\n' });
  git(lab.repo, 'tag', 'v1');
  commitFiles(lab.repo, { 'a.txt': 'newer\n' });
  writeFiles(lab.repo, { 'untracked.txt': 'mine\n' });

  const { json } = await lab.run({ base: 'v1', tasks: [sh('a', 'ls; cp a.txt b.txt')] });
  expect(textOf(json, 'a')).toBe('a.txt');
  await lab.fanfold('apply', 'last');
  expect(['a.txt', 'b.txt', 'untracked.txt'].map(lab.read)).toEqual(['newer\n', 'old\n', 'mine\n']);

  const unknown = await lab.run({ base: 'v2', tasks: [sh('a', 'true')] });
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining('"v2" names no commit')]);
});

test('a task reads a checked-out submodule, and its patch does not remove it', async () => {
  await using lab = await openAwkwardLab();
  git(lab.repo, 'clone', '-q', '.', lab.path('library'));
  commitFiles(lab.path('library'), { 'lib.txt': 'inside\n' });
  git(lab.repo, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', lab.path('library'), 'vendor');
  commitFiles(lab.repo);
  writeFiles(lab.path(), { library: null });

  const { json } = await lab.run([sh('a', 'cp vendor/lib.txt seen.txt')]);
  expect(taskOf(json, 'a').receipt.patch.files).toEqual(['seen.txt']);
  await lab.fanfold('apply', 'last');
  expect(readFileSync(join(lab.repo, 'seen.txt'), 'utf8')).toBe('inside\n');
  expect(existsSync(join(lab.repo, 'vendor', '.git'))).toBe(true);
  expect(git(lab.repo, 'status', '--porcelain')).toBe('?? seen.txt');
});
