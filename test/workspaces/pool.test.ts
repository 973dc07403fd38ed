import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettledRun } from '../../src/main/landing/results/selection.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { clonesOf, linesOf, openAwkwardLab } from './support.ts';

const megabytes = (dir: string) => Number.parseInt(execFileSync('du', ['-sm', dir]).toString(), 10);

test('a second run finds the clone in place, scrubbed of the first', async () => {
  await using lab = await openAwkwardLab({ '.gitignore': 'build\n', 'a.txt': 'a\n', 'same.txt': 'same\n' });
  await lab.run([sh('a', 'mkdir build; touch build/out new.txt; echo b > a.txt; git commit -qam Mine; git tag mine')]);
  const [clone] = clonesOf(lab.home);
  const written = statSync(join(clone, 'same.txt')).mtimeMs;
  expect(readdirSync(clone)).toEqual(['.gitignore', 'a.txt', 'same.txt']);

  const { json } = await lab.run([sh('b', 'cat a.txt; git status --porcelain; git tag')]);
  expect(taskOf(json, 'b').receipt.text.trim()).toBe('a');
  expect([clonesOf(lab.home), statSync(join(clone, 'same.txt')).mtimeMs]).toEqual([[clone], written]);
});

test('the pool keeps eight clones of a wide run, and none that has been idle for weeks', async () => {
  await using lab = await openLab();
  const ids = Array.from({ length: 10 }, (_, index) => `t${index}`);
  const tasks = ids.map((id) => sh(id, `mark ${id}; ${ids.map((other) => `await ${other}`).join('; ')}`));
  await lab.run({ concurrency: 10, tasks });
  const clones = clonesOf(lab.home);
  expect(clones).toHaveLength(8);

  const longAgo = new Date(Date.now() - 15 * 24 * 3600 * 1000);
  for (const slot of '0123456') utimesSync(join(clones[0], '..', '..', 'slots', slot), longAgo, longAgo);
  await lab.run([sh('a', 'true')], '--repo', makeRepo(lab.path('other')));
  expect(clones.filter(existsSync)).toEqual([clones[7]]);
  expect(clonesOf(lab.home)).toHaveLength(2);
});

test('with thirty tasks of 20 MB, disk use follows the concurrency, and gc keeps unapplied patches', {
  tags: 'full',
}, async () => {
  await using lab = await openLab({ files: { '.gitignore': 'build\n' } });
  const build = 'mkdir build; head -c 20000000 /dev/zero > build/$FANFOLD_TASK; echo x > $FANFOLD_TASK.txt';
  const measure = 'du -sm "$FANFOLD_HOME/projects" 2>/dev/null | cut -f1 >> "$LAB/sizes"';
  const ending = (index: number) => (index === 0 ? 'mark slow; await never' : index % 7 === 0 ? 'false' : 'true');
  const tasks = Array.from({ length: 30 }, (_, index) => sh(`t${index}`, `${build}; ${measure}; ${ending(index)}`));
  const running = lab.startRun({ concurrency: 3, tasks });
  await lab.awaitMark('slow');
  await lab.fanfold('stop', 'last', 't0');
  const { json } = await running.ended;

  expect(statusesOf(json)).toMatchObject({ t0: 'cancelled', t7: 'failed', t29: 'done' });
  const sizes = linesOf(lab.path('sizes')).map(Number);
  expect(Math.min(...sizes)).toBeGreaterThanOrEqual(19);
  // A slot's old and new output can both be seen by one `du`, but never a fifth.
  expect(Math.max(...sizes)).toBeLessThan(100);
  expect(megabytes(join(lab.home, 'projects'))).toBeLessThan(10);

  const { stdout } = await lab.fanfold('gc', '--older-than', '0');
  expect(stdout).toMatch(new RegExp(`^Freed [\\d.]+ [kM]B: 3 workspaces.\nKept for unapplied work: ${json.run_id}`));
  expect(clonesOf(lab.home)).toEqual([]);
  expect(lab.patchOf(json, 't0')).toContain('t0.txt');
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toHaveLength(25);
});

test('gc removes old runs with their refs, and unapplied or partial work only when forced', async () => {
  await using lab = await openLab();
  const run = async (line: string) => (await lab.run([sh('a', line)])).json;
  const gc = async (...args: string[]) => (await lab.fanfold('gc', '--json', ...args)).json;
  const [applied, empty] = [await run('touch applied'), await run('true')];
  const [waiting, partial] = [await run('touch waiting'), await run('touch partial; false')];
  await lab.fanfold('apply', applied.run_id);
  const store = join(clonesOf(lab.home)[0], '..', '..', 'store.git');

  expect((await gc('--force')).freed).toMatchObject({ workspaces: 1, runs: [] });
  expect((await gc('--older-than', '0', '--repo', makeRepo(lab.path('other')))).freed.runs).toEqual([]);
  expect(await gc('--older-than', '0')).toMatchObject({
    freed: { runs: [empty.run_id, applied.run_id] },
    kept: { unapplied: [partial.run_id, waiting.run_id] },
  });
  expect([applied, waiting].map(({ run_dir }) => existsSync(run_dir))).toEqual([false, true]);
  expect(git(store, 'for-each-ref')).not.toContain(applied.run_id);
  git(store, 'fsck', '--no-dangling');
  expect((await lab.fanfold('apply', waiting.run_id, '--check', '--json')).json.files).toEqual(['waiting']);

  expect((await gc('--older-than', '0', '--force')).freed.runs).toHaveLength(2);
  expect([lab.events(), existsSync(store), lab.read('applied')]).toEqual([[], false, '']);
  expect((await run('true')).status).toBe('completed');
  expect((await lab.fanfold('gc', '--older-than', '-1')).code).toBe(2);
});

test('gc removes an old demo, whose scripted patches are nobody’s work', { tags: 'full' }, async () => {
  await using lab = await openLab();
  await lab.fanfold('demo');
  expect((await lab.fanfold('gc', '--json')).json.freed).toMatchObject({ runs: [], demos: 0 });
  expect((await lab.fanfold('gc', '--older-than', '0')).stdout).toMatch(/^Freed .*: 1 run, 1 demo\.\n$/);
  expect(readdirSync(join(lab.home, 'demos'))).toEqual([]);
});

test('after a kill and an emptied temp folder, gc saves the partial patch first, and the finished one applies', async () => {
  await using lab = await openAwkwardLab();
  const running = lab.startRun([
    sh('done', 'echo done > done.txt'),
    sh('half', 'echo half > half.txt; mark edited; await never', { depends_on: 'done' }),
  ]);
  await lab.awaitMark('edited');
  running.child.kill('SIGKILL');
  await running.ended;
  for (const name of readdirSync(lab.path('tmp'))) rmSync(lab.path('tmp', name), { recursive: true, force: true });

  await lab.fanfold('gc', '--older-than', '0');
  expect(clonesOf(lab.home)).toEqual([]);
  expect(lab.patchOf(await lab.status(), 'half')).toContain('+half');
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['done.txt']);
});

test('another process that opens the data, then gc and resume, leave a live run and its clone alone', async () => {
  await using lab = await openLab();
  const running = lab.startRun([sh('slow', 'echo one > a.txt; mark began; await go; echo two >> a.txt')]);
  await lab.awaitMark('began');
  const id = (await lab.status()).run_id;
  {
    // What the window does when it opens and shows the run.
    using engine = await openEngine(lab.home);
    expect((await readSettledRun(engine, id)).status).toBe('running');
  }

  const { json } = await lab.fanfold('gc', '--older-than', '0', '--force', '--json');
  expect(json).toMatchObject({ freed: { bytes: 0, workspaces: 0, runs: [] }, kept: { live: [id] } });
  expect(await lab.resume()).toMatchObject({ code: 1, stderr: expect.stringContaining('is still running') });
  lab.mark('go');
  expect(lab.patchOf((await running.ended).json, 'slow')).toContain('+one\n+two');
});

test('two runs, an apply and gcs at once on one project disturb none of each other', async () => {
  await using lab = await openAwkwardLab({ '.gitignore': 'deps\n' });
  const batch = Array.from({ length: 30 }, (_, index) => `batch-${index}`);
  const earlier = (await lab.run([sh('earlier', `touch ${batch.join(' ')}`)])).json.run_id;
  const plan = (name: string) => ({
    setup: 'mkdir deps; touch deps/x',
    concurrency: 2,
    tasks: [0, 1, 2, 3].map((n) => sh(`${name}${n}`, `ls | grep -c batch; cat deps/x && echo ${name} > ${name}${n}`)),
  });

  let busy = true;
  const collecting = (async () => {
    const results = [];
    while (busy) results.push(await lab.fanfold('gc', '--json'));
    return results;
  })();
  const [left, applied, right] = await Promise.all([
    lab.run(plan('left')),
    lab.fanfold('apply', earlier, '--json'),
    lab.run(plan('right')),
  ]);
  busy = false;

  expect(applied.json.files).toHaveLength(30);
  for (const { code, json } of await collecting) expect([code, json.problems]).toEqual([0, []]);
  for (const { json } of [left, right]) {
    for (const { id, status, receipt } of json.tasks) {
      expect([status, receipt.patch.files]).toEqual(['done', [id]]);
      // Its snapshot was taken before the apply or after it, never in between.
      expect(['0', '30']).toContain(receipt.text.trim());
    }
    expect((await lab.fanfold('apply', json.run_id, '--json')).json.files).toHaveLength(4);
  }
});

test('a task whose workspace is deleted under it fails, and is not done with no change', async () => {
  await using lab = await openLab();
  const run = lab.startRun([sh('a', 'echo a > a.txt; mark written; await go')]);
  await lab.awaitMark('written');
  writeFiles(dirname(clonesOf(lab.home)[0]), { '0': null });
  lab.mark('go');
  expect(taskOf((await run.ended).json, 'a')).toMatchObject({ status: 'failed', error: { code: 'workspace' } });
  expect(taskOf((await lab.resume()).json, 'a').receipt.patch.files).toEqual(['a.txt']);
});

test('an answer whose workspace was deleted before it was saved does not pass for a task with no change', async () => {
  await using lab = await openLab();
  const plan = lab.plan([sh('a', 'echo a > a.txt')]);
  await lab.start(['run', plan], { env: { FANFOLD_TEST_CRASH_AT: 'answered:a' } }).ended;
  writeFiles(dirname(clonesOf(lab.home)[0]), { '0': null });
  expect(taskOf((await lab.resume()).json, 'a').receipt.patch.files).toEqual(['a.txt']);
});
