import { makeRepo } from '../support/repo.ts';
import { expect, test } from './support/launch.ts';
import { pane, startPlan, transcript } from './support/run-view.ts';

test('each of eight narrow panes offers its message box, and keeps room for its transcript', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const { app, page } = await open(repo);
  const ids = [...'abcdefgh'];
  await startPlan(page, repo, {
    concurrency: ids.length,
    agents: { sh: { harness: 'generic', cmd_template: ['sh', '-c', 'seq 20; exec sleep 300'] } },
    tasks: ids.map((id) => ({ id, agent: 'sh', prompt: 'Count.', isolation: 'none' })),
  });
  for (const id of ids) await expect(transcript(page, id)).toContainText('20');
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setContentSize(1024, 700));
  await expect.poll(() => page.evaluate(() => [innerWidth, innerHeight])).toEqual([1024, 700]);
  for (const id of ids) {
    await expect(pane(page, id).getByRole('textbox', { name: `Message to ${id}` })).toBeVisible();
    expect((await transcript(page, id).boundingBox())?.height).toBeGreaterThan(100);
  }
});
