import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { launcher } from '../support/launcher.ts';
import { makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { catchNotifications, pane, paneButton, runStatus, taskNode } from './support/run-view.ts';

test("a coordinator's run shows its commands and starts once approved, and its approvals are answered in their panes", async ({
  launch,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const fanfold = await launch({ folder: repo });
  const { page, env } = fanfold;
  const notifications = await catchNotifications(fanfold);
  await showView(page, 'Run');
  const plan = {
    name: 'Release',
    budget: { max_tokens: '1M' },
    setup: 'touch ready',
    agents: { writer: { harness: 'generic', cmd_template: ['echo', 'notes'], env: { TOKEN: 'secret' } } },
    tasks: [
      { id: 'build', run: 'printf "<b>2.0</b>"' },
      { id: 'tag', approval: 'Tag {{build.text}}?', depends_on: 'build' },
      { id: 'notes', agent: 'writer', prompt: 'Write the notes.', depends_on: 'tag' },
      { id: 'publish', approval: 'Publish it?', depends_on: 'notes' },
      { id: 'upload', run: 'true', depends_on: 'publish' },
    ],
  };
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [launcher, 'mcp'], cwd: repo, env }),
  );
  await client.callTool({ name: 'fanfold_start_run', arguments: { plan, goal: 'Release version 2' } });
  await client.close();

  const banner = page.getByRole('region', { name: 'Approval of the run' });
  await expect(banner).toContainText('Release version 2');
  await expect(taskNode(page, 'build')).toContainText('Starts when you approve');
  await expect.poll(notifications.texts).toEqual([expect.stringContaining('Release needs your approval')]);
  await banner.getByRole('button', { name: 'See what it executes…' }).click();
  const dialog = page.getByRole('dialog');
  for (const shown of ['touch ready', 'printf "<b>2.0</b>"', 'TOKEN=… echo notes'])
    await expect(dialog).toContainText(shown);
  await expect(dialog).not.toContainText('secret');
  await dialog.getByRole('button', { name: 'Approve and run' }).click();

  await expect(pane(page, 'tag')).toContainText('Tag <b>2.0</b>?');
  await expect(banner).toHaveCount(0);
  await expect.poll(notifications.texts).toContainEqual(expect.stringContaining('Release: tag needs your approval'));
  await expectAccessible(page);
  await paneButton(page, 'tag', 'Approve tag').press('Enter');
  await paneButton(page, 'publish', 'Reject publish').click();
  await expect(runStatus(page)).toHaveText('Failed');
  await expect(taskNode(page, 'tag')).toContainText('Approved');
  await expect(taskNode(page, 'upload')).toContainText('Skipped');
  await expect(pane(page, 'publish')).toContainText('A person rejected it.');
});
