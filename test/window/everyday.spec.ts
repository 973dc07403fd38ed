import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { PNG } from '../support/png.ts';
import { script, startRealAgents } from '../support/real-agents.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, quit, showView, test } from './support/launch.ts';
import { apply, diff, fileCard } from './support/review-view.ts';
import { pane, paneButton, runStatus, startPlan } from './support/run-view.ts';
import { lookAt } from './support/screenshots.ts';
import { inTerminal } from './support/terminal.ts';

const composer = (page: Page) => page.getByRole('dialog', { name: /^New prompt/ });
const list = (page: Page, name: string) => page.getByRole('region', { name, exact: true }).getByRole('listitem');
const shell = (line: string) => ({
  harness: 'generic',
  cmd_template: ['sh', '-c', `prompt=$(cat); ${line}`],
  reserve_tokens: 100,
});

async function chore(page: Page, text: string): Promise<void> {
  await page.keyboard.press('Control+n');
  await expect(composer(page).getByRole('textbox', { name: 'Prompt' })).toBeFocused();
  await page.keyboard.insertText(text);
  await page.keyboard.press('Enter');
  await expect(composer(page)).toHaveCount(0);
}

test('chores take Ctrl+N, the text and Enter, and a follow-up sees an edit and not the hunk that was left out', async ({
  launch,
  scratch,
}) => {
  const agents = await startRealAgents();
  try {
    const numbers = Array.from({ length: 30 }, (_, at) => `${at + 1}\n`).join('');
    const repo = makeRepo(scratch.path('shop'), { 'n.txt': numbers, 'mine.txt': 'old\n' });
    const { page } = await launch({ folder: repo, env: agents.env });
    const steps = (title: string, run: string) => script([{ run }, { say: 'Done.' }], title);
    await chore(page, steps('Add a licence', 'echo MIT > LICENCE'));
    await chore(page, steps('Spell two numbers', "sed -i 's/^2$/two/; s/^29$/unwanted/' n.txt"));
    await chore(page, steps('Add a notice', 'echo Ours > NOTICE'));
    await chore(page, steps('Ignore logs', 'echo logs > .gitignore'));
    await showView(page, 'Home');
    await expect(list(page, 'Ready to review')).toHaveCount(4);
    expect(git(repo, 'status', '--porcelain')).toBe('');

    await page.getByRole('button', { name: 'Review: Spell two numbers' }).click();
    await fileCard(page, 'n.txt')
      .getByRole('checkbox', { name: /hunk 2/i })
      .click();
    await apply(page);
    writeFiles(repo, { 'mine.txt': 'edited\n' });
    await page
      .getByRole('textbox', { name: 'Follow-up' })
      .fill(steps('Note what you see', 'tail -qn 2 n.txt mine.txt > saw.txt'));
    await lookAt(page, 'follow-up');
    await page.keyboard.press('Enter');
    await expect(page.getByRole('heading', { name: 'Note what you see' })).toBeVisible();
    await expect(runStatus(page)).toHaveText('Completed');
    await lookAt(page, 'thread-in-list');
    await showView(page, 'Review');
    await apply(page);
    expect(readFileSync(join(repo, 'saw.txt'), 'utf8')).toBe('29\n30\nedited\n');
    expect(git(repo, 'status', '--porcelain').trim()).toBe('M mine.txt\n M n.txt\n?? saw.txt');

    await page.getByRole('button', { name: 'The whole thread' }).click();
    await expect(diff(page).getByRole('heading', { name: /\.txt$/ })).toHaveText(['n.txt', 'saw.txt']);
    await lookAt(page, 'thread');
  } finally {
    await agents.close();
  }
});

test('the window opens on what needs you in any repository, and keeps what was typed', async ({ launch, scratch }) => {
  const coder = shell(
    'case $prompt in *Blue*) echo blue > f.txt; echo Done.;; *) echo "BLOCKED: Which colour?";; esac',
  );
  const [shop, blog] = ['shop', 'blog'].map((name) =>
    makeRepo(scratch.path(name), { 'src/app.js': '', '.flow.yaml': JSON.stringify({ agents: { coder } }) }),
  );
  const first = await launch({ folder: shop });
  await first.page.keyboard.press('Control+n');
  await first.page.keyboard.type('Half a thought');
  await Promise.all([
    inTerminal(['do', 'Paint the wall'], blog, first.env).output,
    inTerminal(['do', 'Blue door', '--max-tokens', '10'], shop, first.env).output,
    inTerminal(['do', 'Blue roof', '--verify', 'true'], shop, first.env).output,
  ]);
  await quit(first);

  const { app, page } = await launch();
  const badge = await app.evaluateHandle(({ app }) => {
    const counts: number[] = [];
    app.setBadgeCount = (count) => counts.push(count!) > 0;
    return counts;
  });
  await expect(list(page, 'Needs you')).toHaveCount(2);
  await expect(list(page, 'Ready to review')).toContainText([/Blue roof.*shop.*verified.*tokens/]);
  await expect(page.getByRole('list', { name: 'Totals' }).getByRole('listitem')).toContainText([
    /blog|shop/,
    /blog|shop/,
  ]);
  await expectAccessible(page);
  await lookAt(page, 'home');

  await page.getByRole('button', { name: 'Answer: Paint the wall' }).press('Enter');
  await expect(page.getByRole('complementary', { name: 'Run history' })).toContainText('Needs you');
  await page.getByRole('textbox', { name: 'Message to paint-wall' }).fill('Blue');
  await showView(page, 'Review');
  await showView(page, 'Run');
  await page.getByRole('textbox', { name: 'Message to paint-wall' }).press('Enter');
  await expect(runStatus(page)).toHaveText('Completed');
  await expect.poll(() => badge.evaluate((counts) => counts.at(-1))).toBe(1);

  await showView(page, 'Home');
  await page.getByRole('button', { name: 'Dismiss Blue roof' }).press('Enter');
  await expect(list(page, 'Ready to review')).toContainText([/Paint the wall/]);
  await page.getByRole('button', { name: 'Raise budget: Blue door' }).press('Enter');
  await page.getByLabel('Token limit').fill('1M');
  await page.keyboard.press('Enter');
  await expect(runStatus(page)).toHaveText('Completed');

  await page.keyboard.press('Control+n');
  await expect(composer(page).getByRole('textbox', { name: 'Prompt' })).toHaveValue('Half a thought');
  await page.keyboard.type(' on @ap');
  await expect(page.getByRole('option', { name: 'src/app.js' })).toBeVisible();
  await composer(page)
    .getByRole('textbox', { name: 'Prompt' })
    .evaluate((box, png) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([Uint8Array.from(atob(png), (each) => each.charCodeAt(0))], 'shot.png'));
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, PNG);
  await expect(page.getByRole('img', { name: 'shot.png' })).toBeVisible();
  await expect(composer(page)).toContainText('It may spend 10M tokens');
  await expectAccessible(page);
  await lookAt(page, 'composer');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Allow and run' }).click();
  await expect(composer(page)).toContainText('takes no images');
  await expect(composer(page).getByRole('textbox', { name: 'Prompt' })).toHaveValue('Half a thought on @src/app.js ');

  await page.getByRole('button', { name: 'Remove shot.png' }).click();
  await page.getByRole('button', { name: 'Project defaults…' }).click();
  await page.getByLabel('Verify').fill('test -e f.txt');
  await lookAt(page, 'defaults');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('dialog', { name: 'Project defaults' })).toHaveCount(0);
  await page.keyboard.press('Control+n');
  await expect(composer(page).getByLabel('Verify')).toHaveValue('test -e f.txt');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('region', { name: '.flow.yaml' })).toContainText('test -e f.txt');
  await page.getByRole('button', { name: 'Allow and run' }).click();
  await expect(runStatus(page)).toHaveText('Waiting');
  await page.getByRole('button', { name: 'Save as a plan' }).click();
  await expect(page.locator('.react-flow__node[data-id="half-thought-src-app"]')).toContainText('Half a thought');
});

test('a pane stays when its task stops, a long question leaves room to answer, and a new file gets a new snapshot', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const { app, page } = await open(repo);
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setContentSize(1024, 700));
  const busy = ['a', 'b', 'c', 'd'].map((id) => ({
    id,
    run: `until [ -e ${scratch.path('go')} ]; do sleep 0.2; done`,
  }));
  await startPlan(page, repo, {
    concurrency: 8,
    agents: { asker: shell(`echo BLOCKED: ${'Which of these many ways is right? '.repeat(40)}`) },
    tasks: [
      { id: 'ask', agent: 'asker', prompt: 'Ask.' },
      ...busy,
      { id: 'each', for_each: [1, 2], run: 'cat needed.txt' },
    ],
  });
  await expect(pane(page, 'ask')).toContainText('The agent asks');
  const [outer, box] = [
    await pane(page, 'ask').boundingBox(),
    await pane(page, 'ask').getByRole('textbox').boundingBox(),
  ];
  expect(box!.y + box!.height).toBeLessThanOrEqual(outer!.y + outer!.height);
  await expect(page.getByRole('complementary', { name: 'Run history' })).toContainText('Needs you');

  await paneButton(page, 'a', 'Stop a').dblclick();
  await expect(paneButton(page, 'a', 'Retry a')).toBeEnabled();
  await expect(paneButton(page, 'b', 'Stop b')).toBeVisible();

  writeFiles(repo, { 'needed.txt': 'here\n' });
  await page.getByRole('button', { name: 'Retry each', exact: true }).dblclick({ delay: 150 });
  await expect(page.getByRole('region', { name: 'Snapshot' })).toContainText('does not see your changes to needed.txt');
  await lookAt(page, 'snapshot');
  writeFiles(scratch.dir, { go: '' });
  await page.getByRole('button', { name: 'Run on a new snapshot' }).click();
  await expect(page.getByRole('region', { name: 'Run summary' })).toContainText('6 of 7 done');
  await expect(page.getByText('Could not retry')).toHaveCount(0);
});
