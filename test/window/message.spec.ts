import { makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, test } from './support/launch.ts';
import { pane, runStatus, startPlan, taskNode, transcript } from './support/run-view.ts';

test('a running agent is steered from its pane, and its question waits for an answer there', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const program = `case $(cat) in
    *8080*) echo "Listening, with $(ls *.txt)" ;;
    *server*) echo 'BLOCKED: Which <b>port</b>?' ;;
    *) touch draft.txt; echo Working; sleep 300 ;; esac`;
  await startPlan(page, repo, {
    agents: { sh: { harness: 'generic', cmd_template: ['sh', '-c', program] } },
    tasks: [
      { id: 'a', agent: 'sh', prompt: 'Begin.' },
      { id: 'next', run: 'ls draft.txt', depends_on: 'a' },
    ],
  });
  const box = page.getByRole('textbox', { name: 'Message to a' });
  await expect(transcript(page, 'a')).toContainText('Working');
  await box.fill('Make it a server.');
  await box.press('Enter');

  await expect(runStatus(page)).toHaveText('Waiting');
  await expect(pane(page, 'a').getByRole('status').filter({ hasText: 'The agent asks' })).toContainText(
    'Which <b>port</b>?',
  );
  await expect(taskNode(page, 'next')).toContainText('After a');
  await expect(box).toHaveValue('');
  await expectAccessible(page);
  await box.fill('8080');
  await box.press('Enter');

  await expect(runStatus(page)).toHaveText('Completed');
  await expect(transcript(page, 'a')).toContainText('Listening, with draft.txt');
});
