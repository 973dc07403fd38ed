import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, git, makeRepo, writeFiles } from '../support/repo.ts';
import { answerFileDialogs, expect, expectAccessible, quit, showView, test } from './support/launch.ts';
import { apply, applyButton, changedFiles, fileCard, result, verdict } from './support/review-view.ts';
import { runStatus, startPlan } from './support/run-view.ts';
import { genericAgent } from './support/scripted-agent.ts';

test('a conflict names its file and changes nothing, and the result applies once it is cleared', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'), { 'limit.txt': 'limit: 1\n' });
  const { app, page } = await open(repo);
  await showView(page, 'Review');
  await expect(page.getByText('Nothing to review yet')).toBeVisible();
  await startPlan(page, repo, { tasks: [{ id: 'raise', run: 'echo "limit: 2" > limit.txt; echo new > new.txt' }] });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');
  await expect(verdict(page)).toContainText('Applies cleanly');

  // After the check, so that it is the apply itself that must refuse.
  writeFiles(repo, { 'limit.txt': 'limit: 99\n' });
  const before = fingerprint(repo);
  await applyButton(page).click();
  await expect(verdict(page).getByRole('alert')).toContainText(/Does not apply cleanly.*limit\.txt/s);
  await expect(verdict(page)).not.toContainText('new.txt');
  await expect(applyButton(page)).toBeDisabled();
  expect(fingerprint(repo)).toEqual(before);
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Take it to a branch…' }).click();
  await page.getByLabel('Branch name').fill('no good');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('no good');
  await page.getByLabel('Branch name').fill('raise');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Copy the push command' }).click();
  await expect.poll(() => app.evaluate(({ clipboard }) => clipboard.readText())).toBe('git push -u origin raise');
  await page.getByRole('button', { name: 'Close' }).click();
  expect(git(repo, 'show', 'raise:limit.txt')).toBe('limit: 2');
  await expect(page.getByRole('region', { name: 'Applied so far' })).toContainText('2 files to raise');

  // The new branch has set off a check too, which may see the file either way. So the button is looked for first.
  const checkAgain = await page.getByRole('button', { name: 'Check again' }).elementHandle();
  writeFiles(repo, { 'limit.txt': 'limit: 1\n' });
  await checkAgain!.evaluate((button: HTMLElement) => button.click());
  await apply(page);
  expect(readFileSync(join(repo, 'limit.txt'), 'utf8')).toBe('limit: 2\n');
  await expect(result(page, 'raise')).toContainText('applied');
});

test('binaries, renames, modes, links and odd names each get their own row, and lines stay with their file', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'), {
    'a-link': 'was a file\n',
    'old.txt': 'moved as it is\n',
    'run.sh': 'exit 0\n',
    'z.ts': 'export const last = 1;\n',
  });
  const { page } = await open(repo);
  const odd = '<b>"né" 東京.txt';
  await startPlan(page, repo, {
    tasks: [
      {
        id: 'shapes',
        run: `ln -sf z.ts a-link; printf 'a\\0b' > logo.bin; mv old.txt new.txt; chmod +x run.sh; echo odd line > '${odd}'`,
      },
      { id: 'code', run: "echo 'export const last = 2;' > z.ts; echo changed it" },
      // So much that z.ts is not among the files that are drawn first.
      { id: 'much', run: 'seq 20000 > y.txt' },
    ],
  });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');

  await expect(changedFiles(page)).toHaveCount(7);
  await expect(applyButton(page)).toHaveText('Apply 7 files');
  const file = (path: string) => fileCard(page, path);
  await expect(file(odd)).toContainText('odd line');
  await expect(file('a-link')).toContainText('plain file → symbolic link');
  await expect(file('logo.bin')).toContainText('new · binary');
  await expect(file('new.txt')).toContainText('renamed from old.txt');
  await expect(file('run.sh')).toContainText('plain file → executable');
  await changedFiles(page).filter({ hasText: 'z.ts' }).click();
  await expect(file('z.ts')).toContainText('export const last = 2;');
  await page.keyboard.press('p');
  await page.keyboard.press('X');
  await expect(file('y.txt')).toContainText('left out · large');

  await result(page, 'code').click();
  await expect(changedFiles(page)).toHaveText(['z.ts+1−1m']);
  await expect(page.getByRole('region', { name: 'The command’s output' })).toContainText('changed it');
  await page.getByRole('button', { name: 'Split' }).click();
  await expect(file('z.ts').locator('[data-deletions]')).toContainText('last = 1');
  await expect(file('z.ts').locator('[data-additions]')).toContainText('last = 2');
  await page.getByRole('button', { name: 'Fold z.ts' }).click();
  await expect(file('z.ts')).not.toContainText('last = 2');
});

test('a review by keyboard survives a restart, and exports and applies just what is ticked', async ({
  launch,
  scratch,
}) => {
  const code = Array.from({ length: 40 }, (_, at) => `const line${at + 1} = 0;\n`).join('');
  const png = Buffer.from(
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
    'base64',
  );
  const edits = `fs.writeFileSync('a.ts', fs.readFileSync('a.ts', 'utf8').replace(/(line(5|30) =) 0/g, '$1 1'));
    fs.writeFileSync('debug.txt', 'noise'); fs.appendFileSync('logo.png', '!'); fs.writeFileSync('yarn.lock', 'pinned'); await print('Done.');`;
  const agents = { coder: genericAgent(scratch, 'coder', edits) };
  const repo = makeRepo(scratch.path('repo'), {
    'a.ts': code,
    'logo.png': png,
    '.flow.yaml': JSON.stringify({ agents }),
  });
  const first = await launch({ folder: repo });
  let { page } = first;
  await startPlan(page, repo, {
    tasks: [
      { id: 'edit', agent: 'coder', prompt: 'Edit two lines.' },
      { id: 'later', run: 'echo later > later.txt', depends_on: ['edit'] },
    ],
  });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');
  const press = async (keys: string) => {
    for (const key of keys.split(' ')) await page.keyboard.press(key);
  };
  const tick = (name: string) => page.getByRole('checkbox', { name, exact: true }).first();

  await expect(result(page, 'edit')).toContainText('+4−2');
  await expect(fileCard(page, 'yarn.lock')).toContainText('lock file');
  await expect(fileCard(page, 'yarn.lock')).not.toContainText('pinned');
  await expect(page.getByRole('img', { name: /^logo.png, (before|after)/ })).toHaveCount(2);

  const [edit, later] = ['edit', 'later'].map((id) => tick(`Include ${id} in the combined result`));
  await edit.press('Space');
  await expect(later).not.toBeChecked();
  await later.press('Space');
  await expect(edit).toBeChecked();
  await later.press('Space');
  await expect(changedFiles(page)).toHaveCount(4);

  await press('j Shift+ArrowDown Shift+ArrowDown c');
  await expect(page.getByRole('textbox', { name: 'Comment' })).toBeFocused();
  await page.keyboard.type('Explain x, not just n.');
  await press('Escape j x e');
  await expect(fileCard(page, 'a.ts')).toContainText('const line26 = 0');
  await expect(fileCard(page, 'a.ts')).toContainText('Hunk 2 of 2 is left out');
  await expect(page.getByRole('article', { name: 'Comment on lines 5–6' })).toContainText('Explain x, not just n.');
  await expectAccessible(page);
  await press('v X /');
  await page.keyboard.type('LOGO');
  await expect(changedFiles(page)).toHaveCount(1);
  await expect(verdict(page)).toContainText('Leaves out 1 file and 1 hunk');
  await quit(first);

  const second = await launch({ folder: repo });
  page = second.page;
  await showView(page, 'Review');
  await expect(verdict(page)).toContainText('Leaves out 1 file and 1 hunk');
  await expect(tick('Include later in the combined result')).not.toBeChecked();
  await expect(tick('Viewed a.ts')).toBeChecked();
  await expect(page.getByRole('region', { name: 'Comments to send' })).toContainText('a.ts:6 Explain x, not just n.');

  const patch = scratch.path('chosen.patch');
  await answerFileDialogs(second.app, patch);
  await page.getByRole('button', { name: 'Export patch' }).press('Enter');
  await expect(page.getByText('Exported the patch')).toBeVisible();
  await expect(applyButton(page)).toBeEnabled();
  await applyButton(page).press('Enter');
  await expect(verdict(page)).toContainText('Your working tree has these changes');
  expect(readFileSync(join(repo, 'a.ts'), 'utf8')).toBe(code.replace('line5 = 0', 'line5 = 1'));
  expect(['debug.txt', 'later.txt', 'yarn.lock'].filter((path) => existsSync(join(repo, path)))).toEqual(['yarn.lock']);
  git(repo, 'apply', '--reverse', patch);
  expect(git(repo, 'status', '--porcelain')).toBe('?? plan.json');
});
