import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git, makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { apply, applyButton, commentOn, result, verdict } from './support/review-view.ts';
import { runStatus, startPlan } from './support/run-view.ts';

const shellAgent = (script: string) => ({ harness: 'generic', cmd_template: ['sh', '-c', `prompt=$(cat); ${script}`] });
const withCoder = (script: string) => ({ '.flow.yaml': JSON.stringify({ agents: { coder: shellAgent(script) } }) });

test('the verdict follows the ticks, and "applied" follows the working tree', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'), { 'n.txt': '0\n' });
  const { page } = await open(repo);
  await startPlan(page, repo, {
    verify: 'if test -e b.txt && grep -q a n.txt; then echo They clash.; exit 1; fi',
    tasks: [
      { id: 'a', run: 'echo a > n.txt' },
      { id: 'b', run: 'echo b > b.txt' },
    ],
  });
  await expect(runStatus(page)).toHaveText('Failed');
  await expect(page.getByText('a and b break it together').first()).toBeVisible();
  await showView(page, 'Review');
  await expect(verdict(page)).toContainText(/Failed.*They clash\./s);
  await expect(applyButton(page)).toHaveText('Apply 2 files anyway');
  await expectAccessible(page);

  const include = (id: string) => page.getByRole('checkbox', { name: `Include ${id} in the combined result` });
  await include('b').click();
  await expect(verdict(page)).toContainText('Not tested');
  await verdict(page).getByRole('button', { name: 'Verify', exact: true }).click();
  await expect(verdict(page)).toContainText('Passed');
  await apply(page);
  await expect(result(page, 'a')).toContainText('applied');

  git(repo, 'stash', '-q');
  await page.evaluate(() => window.dispatchEvent(new Event('focus')));
  await expect(verdict(page)).toContainText('Restores what was reverted in 1 file');
  await expect(result(page, 'a')).not.toContainText('applied');
  await apply(page);

  await include('a').click();
  await include('b').click();
  await expect(verdict(page)).toContainText(/Takes back earlier work in 1 file.*Nothing of a stays\..*Adds to b\.txt/s);
  await apply(page);
  expect(git(repo, 'status', '--porcelain')).toBe('?? b.txt\n?? plan.json');
});

test('tasks that conflict are resolved by an agent from Review', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'), withCoder('echo both > f.txt; echo Kept both.'));
  const { page } = await open(repo);
  await startPlan(page, repo, { tasks: ['left', 'right'].map((id) => ({ id, run: `echo ${id} > f.txt` })) });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');
  await expect(verdict(page)).toContainText('f.txt was changed by left, right');
  await page.getByRole('button', { name: 'Resolve with an agent' }).click();
  await expect(page.getByText('Kept both.').first()).toBeVisible();
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');
  await apply(page);
  expect(readFileSync(join(repo, 'f.txt'), 'utf8')).toBe('both\n');
});

test('after a failed revision the one before stands, and the comment can be sent again', async ({ open, scratch }) => {
  const script = `case $prompt in
    *"Say it twice"*) echo broken > f.txt; test -e ${scratch.path('mended')} || exit 1; echo hello hello > f.txt ;;
    *) echo hello > f.txt ;; esac; echo Done.`;
  const repo = makeRepo(scratch.path('repo'), withCoder(script));
  const { page } = await open(repo);
  await startPlan(page, repo, { tasks: [{ id: 'greet', prompt: 'Greet.' }] });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');
  await result(page, 'greet').click();
  await commentOn(page, 'hello', 'Say it twice.');
  await page.getByRole('button', { name: /^Send back/ }).click();
  await expect(verdict(page)).toContainText(/The revision failed, so revision 1 stands.*Say it twice\./s);
  await apply(page);
  expect(readFileSync(join(repo, 'f.txt'), 'utf8')).toBe('hello\n');

  writeFileSync(scratch.path('mended'), '');
  await page.getByRole('button', { name: 'Send again' }).click();
  await expect(verdict(page)).not.toContainText('revision 1 stands');
  await apply(page);
  expect(readFileSync(join(repo, 'f.txt'), 'utf8')).toBe('hello hello\n');
});
