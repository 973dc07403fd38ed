import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportPatch } from '../../src/main/landing/apply/apply-run.ts';
import { checkoutRun } from '../../src/main/landing/results/checkout.ts';
import { authorOfLine } from '../../src/main/landing/review/line-author.ts';
import { type Lab, openLab, taskOf } from '../support/lab.ts';
import { git } from '../support/repo.ts';
import { numbered } from '../workspaces/support.ts';
import { openReview, planOf, revise } from './support.ts';

const set = (line: number, text: string) => `sed -i '${line}s/.*/${text}/' app.js`;
const changed = (lab: Lab, file = 'app.js') => lab.shell(`grep -v '^line' ${file} | xargs`);

/** `api` and `docs` both edit app.js, and `tests` builds on `api`. */
async function openThree() {
  const lab = await openLab({ files: { 'app.js': numbered(50) } });
  const scripts = {
    api: `${set(2, 'api')}; ${set(40, 'debug')}; echo api > api.js`,
    docs: `${set(20, 'docs')}; echo docs > docs.md`,
    tests: 'echo test > test.js',
  };
  const { json } = await lab.run(planOf(lab, scripts, { tests: { depends_on: ['api'] } }));
  const review = await openReview(lab, json.run_id);
  const close = async () => {
    review[Symbol.dispose]();
    await lab[Symbol.asyncDispose]();
  };
  return { lab, review, report: json, [Symbol.asyncDispose]: close };
}

test('an unticked hunk stays out across rows, unticked tasks, revisions and commands, until it is ticked again', async () => {
  await using three = await openThree();
  const { lab, review } = three;
  await review.tick('app.js', false, { hunk: 2 });
  expect(await review.ticks('api')).toEqual({ 'app.js': [true, false] });
  await review.untickTasks('docs');
  expect(await review.ticks()).toEqual({ 'app.js': [true, false] });
  await revise(lab, 'api', `${set(30, 'revised')}; sed -i '1i first' app.js`);
  expect(await review.ticks()).toEqual({ 'app.js': [true, true, false] });

  const diff = await lab.fanfold('diff', 'last');
  expect(diff.stdout).not.toMatch(/debug|docs/);
  expect(diff.stderr).toMatch(/unticked in Review: docs; changes to app\.js\. --all.*stale.*: tests/s);
  expect((await lab.fanfold('diff', 'last', '--all')).stdout).toMatch(/\+docs.*\+debug/s);
  expect(changed(lab, join((await lab.fanfold('checkout', 'last', '--json')).json.dir, 'app.js'))).toBe(
    'first api revised',
  );
  await lab.fanfold('apply', 'last', '--branch', 'work', '--force');
  const { json } = await lab.fanfold('apply', 'last', '--force', '--json');
  expect(json.left_out).toEqual({ tasks: ['docs'], stale: ['tests'], files: ['app.js'] });
  expect([changed(lab), `${git(lab.repo, 'show', 'work:app.js')}\n`]).toEqual([
    'first api revised',
    lab.read('app.js'),
  ]);

  await review.tick('app.js', true, { hunk: 2, taskId: 'api' });
  await review.untickTasks('docs', 'tests');
  await lab.fanfold('apply', 'last');
  expect(changed(lab)).toBe('first api revised debug');
});

test('named tasks and --file change no tick and take back no other work, and an unticked file is taken back', async () => {
  await using three = await openThree();
  const { lab, review } = three;
  const files = () => lab.shell('ls | xargs');
  expect((await lab.fanfold('apply', 'last', 'tests', '--file', 'api.js')).code).toBe(2);
  await lab.fanfold('apply', 'last', '--file', 'docs.md');
  expect([files(), changed(lab), (await review.preview()).held]).toEqual([
    'app.js docs.md',
    '',
    [{ taskId: 'docs', isPart: true }],
  ]);
  await lab.fanfold('apply', 'last', 'api');
  expect([files(), changed(lab)]).toEqual(['api.js app.js docs.md', 'api debug']);
  expect(await review.unticked()).toEqual({ tasks: [], parts: [] });
  expect((await lab.fanfold('runs', '--json')).json[0].unapplied).toBe(2);

  await review.tick('docs.md', false);
  expect(await review.preview()).toMatchObject({ takesBack: ['docs.md'], adds: ['app.js', 'test.js'], restores: [] });
  expect((await lab.fanfold('apply', 'last')).stdout).toMatch(/Takes back earlier work in:\n {2}docs\.md\nAdds:/);
  expect([files(), changed(lab)]).toEqual(['api.js app.js test.js', 'api docs debug']);
  await lab.fanfold('apply', 'last', '--all');
  expect([files(), (await lab.fanfold('runs', '--json')).json[0].unapplied]).toEqual([
    'api.js app.js docs.md test.js',
    0,
  ]);
});

test('an export from a row is what Apply would write, a comment goes to the line’s author, and Try reuses its folder', async () => {
  await using three = await openThree();
  const { lab, review, report } = three;
  const { patch, uncommitted } = await exportPatch(review.engine, await review.run(), { taskIds: ['tests'] });
  writeFileSync(lab.path('out.patch'), patch);
  git(lab.repo, 'apply', lab.path('out.patch'));
  expect([uncommitted, (await review.preview('tests')).files]).toEqual([[], []]);

  const { range } = await review.diff();
  const author = async (line: number, side: any = 'additions') =>
    authorOfLine(review.engine, await review.run(), range!, { path: 'app.js', side, line });
  expect([await author(2), await author(20), await author(40, 'deletions'), await author(21)]).toEqual([
    'api',
    'docs',
    'api',
    'docs',
  ]);

  const made = new Map();
  const folder = async () => (await checkoutRun(review.engine, report.run_id, { made })).dir;
  const first = await folder();
  expect(await folder()).toBe(first);
  lab.shell(`rm -rf '${first}'`);
  expect(changed(lab, join(await folder(), 'app.js'))).toBe('api docs debug');
});

test('an export of tasks that clash is refused by name, and one that builds on an uncommitted file names that', async () => {
  await using lab = await openLab({ files: { 'app.js': numbered() } });
  lab.shell('echo draft > draft.txt; echo other > other.txt');
  const { json } = await lab.run(planOf(lab, { a: set(2, 'a'), b: set(2, 'b'), c: 'echo more >> draft.txt' }));
  using review = await openReview(lab, json.run_id);
  await expect(exportPatch(review.engine, await review.run(), {})).rejects.toThrow('app.js was changed by a, b');
  expect((await exportPatch(review.engine, await review.run(), { taskIds: ['c'] })).uncommitted).toEqual(['draft.txt']);
  expect((await lab.fanfold('diff', 'last', 'c')).stderr).toContain('uncommitted changes to draft.txt,');
});

test('a failed or stopped revision leaves the last good one standing, and any finished one can be chosen', {
  tags: 'full',
}, async () => {
  await using lab = await openLab({ files: { 'app.js': numbered() } });
  await lab.run(planOf(lab, { x: set(1, 'one') }));
  const applied = async () => [(await lab.fanfold('apply', 'last')).code, changed(lab)];
  await revise(lab, 'x', set(1, 'two'));
  expect((await revise(lab, 'x', 'echo broken > app.js; exit 1')).code).toBe(1);
  expect(await applied()).toEqual([0, 'two']);

  expect((await lab.fanfold('choose', 'last', 'x', '--revision', '3')).code).not.toBe(0);
  const { json } = await lab.fanfold('choose', 'last', 'x', '--revision', '1', '--json');
  expect([json.status, taskOf(json, 'x').receipt.text, ...(await applied())]).toEqual([
    'completed',
    'Did x.\n',
    0,
    'one',
  ]);

  const mistake = revise(lab, 'x', 'echo broken > app.js; touch "$LAB/marks/begun"; sleep 60');
  await lab.awaitMark('begun');
  await lab.fanfold('stop', 'last');
  await mistake;
  const launches = lab.launches();
  await lab.resume();
  expect([lab.launches(), ...(await applied())]).toEqual([launches, 0, 'one']);

  await revise(lab, 'x', set(10, 'ten'));
  expect(await applied()).toEqual([0, 'one ten']);
});

test('ticks that an earlier release kept in review.json still hold, and a damaged selection is refused', async () => {
  await using three = await openThree();
  const { lab, review, report } = three;
  const { files } = await review.diff('api');
  const idOf = (path: string) => files.find((file) => file.path === path)!.id;
  const notes = {
    leftOut: ['docs'],
    dropped: { [idOf('app.js')]: [1], [idOf('api.js')]: [0] },
    viewed: [],
    comments: [],
  };
  writeFileSync(join(report.run_dir, 'review.json'), JSON.stringify(notes));
  await lab.fanfold('apply', 'last');
  expect([lab.shell('ls | xargs'), changed(lab)]).toEqual(['app.js test.js', 'api']);

  writeFileSync(join(report.run_dir, 'selection.json'), '{"tasks":');
  expect(await lab.fanfold('apply', 'last')).toMatchObject({ code: 1, stderr: expect.stringContaining('is damaged') });
});
