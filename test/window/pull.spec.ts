import { connect } from '../support/forge.ts';
import { startGitea } from '../support/gitea.ts';
import { quotedScript, script, startRealAgents } from '../support/real-agents.ts';
import { commitFiles, git, makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { diff } from './support/review-view.ts';
import { runStatus } from './support/run-view.ts';
import { lookAt } from './support/screenshots.ts';

test('from a stranger’s issue to a green pull request, with the forge’s text as text', async ({ launch, scratch }) => {
  test.slow();
  const [forge, agents] = await Promise.all([startGitea(), startRealAgents()]);
  try {
    const repo = makeRepo(scratch.path('shop'));
    const remote = connect(forge, repo, scratch.dir, agents.env.PATH);
    commitFiles(repo, { 'mine.txt': 'mine\n' }, 'A commit of my own');
    await forge.issue('stranger', 'Greet the customer', 'There should be a greeting.');
    const { page, env } = await launch({ folder: repo, env: { ...agents.env, ...remote.env } });
    writeFiles(env.FANFOLD_HOME, { 'config.yaml': JSON.stringify(forge.config) });
    const steps = (run: string) => script([{ run }, { say: 'Done.' }], 'Go ahead.');
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    const dialog = page.getByRole('dialog');

    await button('Write a prompt').first().click();
    await dialog.getByRole('textbox', { name: 'Prompt' }).fill(steps('printf "hi\\nhelo\\nworld\\n" > greet.txt'));
    await dialog.getByText('An issue').click();
    await dialog.getByRole('textbox', { name: 'Number' }).fill('#1');
    await button('Run').last().click();
    await expect(dialog).toContainText('There should be a greeting.');
    await lookAt(page, 'issue');
    expect(agents.requests()).toEqual([]);
    await button('Run with this text').click();
    await expect(runStatus(page)).toHaveText('Completed');

    await showView(page, 'Review');
    await button('Open a pull request…').click();
    await expect(dialog).toContainText('A commit of my own');
    await dialog.getByRole('textbox', { name: 'Branch' }).fill('greeting');
    await button('Check again').click();
    await expect(dialog).toContainText('A commit of my own');
    await expect(button('Push and open')).toBeDisabled();
    await dialog.getByRole('checkbox', { name: 'Make these public too' }).click();
    await lookAt(page, 'publish');
    await button('Push and open').click();
    const pull = page.getByRole('region', { name: 'Pull request' });
    await expect(pull).toContainText('Pull request #2');

    const markup = '<img src="x" onerror="document.title=1"> **bold**';
    await forge.review('mate', 2, [
      { path: 'greet.txt', line: 2, body: quotedScript('A typo.', 'sed -i s/helo/hello/ greet.txt') },
    ]);
    await forge.review('stranger', 2, [{ path: 'greet.txt', line: 3, body: markup }]);
    await forge.check(remote.tipOf('greeting'), 'spelling', false, 'greet.txt:2: unknown word');
    await button('Refresh').click();
    await expect(pull).toContainText('1 failed check, 1 unanswered comment');
    const onLine = diff(page).getByRole('article', { name: 'Comment by mate on greet.txt:2' });
    const top = async (place: typeof onLine) => (await place.boundingBox())!.y;
    await expect(diff(page).getByRole('article', { name: /by stranger/ })).toContainText(markup);
    expect(await top(onLine)).toBeGreaterThan(await top(diff(page).getByText('helo', { exact: true })));
    expect(await top(onLine)).toBeLessThan(await top(diff(page).getByText('world', { exact: true })));
    await expectAccessible(page);
    await lookAt(page, 'comments');

    await showView(page, 'Home');
    await expect(page.getByRole('region', { name: 'Needs you' })).toContainText('Pull request #2: 1 failed check');
    await lookAt(page, 'pull-home');
    await button('See it: Greet the customer').click();
    await button('Fix until green').click();
    await expect(pull).toContainText('waiting for 1 check', { timeout: 120_000 });
    await forge.check(remote.tipOf('greeting'), 'spelling', true);
    await expect(pull).toContainText('green, with nothing unanswered');
    await expect(button('Stop watching')).toHaveCount(0);
    await showView(page, 'Run');
    await button('Checks and comments').click();
    await lookAt(page, 'green');
    expect(git(remote.clone('greeting'), 'show', 'HEAD:greet.txt')).toBe('hi\nhello\nworld');
    expect(JSON.stringify(agents.requests())).not.toContain('onerror');
  } finally {
    await Promise.all([forge[Symbol.asyncDispose](), agents.close()]);
  }
});
