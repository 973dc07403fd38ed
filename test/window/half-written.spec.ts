import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, startRealAgents } from '../support/real-agents.ts';
import { fingerprint, makeRepo, writeFiles } from '../support/repo.ts';
import { expect, showView, test } from './support/launch.ts';
import { apply, commentOn, diff, result, verdict } from './support/review-view.ts';
import { runStatus, startPlan, transcript } from './support/run-view.ts';
import { genericAgent } from './support/scripted-agent.ts';

const code = (...parts: string[]) =>
  parts.map((part, at) => `${part}\r\n${[1, 2, 3, 4, 5, 6, 7, 8].map((n) => `// ${at}.${n}\r\n`).join('')}`).join('');

test('a half-written feature is finished by the real Claude Code, revised, applied in part and undone', {
  tag: '@full',
}, async ({ launch, scratch }) => {
  const agents = await startRealAgents();
  try {
    const repo = makeRepo(scratch.path('shop'), {
      '.flow.yaml': JSON.stringify({ agents: { claude: { harness: 'claude', bin: agents.claude } } }),
      'limit.js': code('// nothing', 'let max;', 'let log;'),
    });
    const read = () => readFileSync(join(repo, 'limit.js'), 'utf8');
    writeFiles(repo, { 'limit.js': code('// half', 'let max;', 'let log;'), 'notes.txt': 'mine' });
    const opened = scratch.path('opened');
    writeFileSync(scratch.path('bin', 'code'), `#!/bin/sh\ncat "$1/limit.js" > ${opened}\n`, { mode: 0o755 });
    const { page } = await launch({
      folder: repo,
      env: { ...agents.env, PATH: `${agents.env.PATH.replace(':', `:${scratch.path('bin')}:`)}` },
    });

    const gate = scratch.path('gate');
    const prompt = script([
      {
        run: `until [ -e ${gate} ]; do sleep 0.1; done; sed -i 's/let max;/let max = 10;/; s/let log;/let log = true;/' limit.js`,
      },
      { say: 'Set the limit.' },
      { run: "sed -i 's/max = 10/max = 100/' limit.js" },
      { say: 'Raised the limit.' },
    ]);
    await startPlan(page, repo, {
      tasks: [
        { id: 'limit', agent: 'claude', prompt },
        { id: 'docs', run: 'grep max limit.js > docs.txt', depends_on: ['limit'] },
      ],
    });
    await expect(transcript(page, 'limit')).toContainText('until');
    writeFiles(repo, { 'limit.js': code('// half, and más', 'let max;', 'let log;') });
    const mine = fingerprint(repo);
    writeFileSync(gate, '');
    await expect(runStatus(page)).toHaveText('Completed');
    expect(fingerprint(repo)).toEqual(mine);

    await showView(page, 'Review');
    await result(page, 'limit').click();
    await expect(diff(page).getByRole('heading', { name: 'limit', exact: true })).toBeVisible();
    await commentOn(page, 'max = 10', 'Ten is too few.');
    await commentOn(page, 'log = true', 'Is this needed?');
    await page.getByRole('button', { name: 'Send back to the agent' }).click();
    await expect(diff(page)).toContainText('max = 100');
    await expect(page.getByRole('region', { name: 'Comments to send' })).toHaveCount(0);
    // Only the same session has the first answer as the model's own turn.
    const { messages } = agents.requests().findLast(({ step }) => step.say === 'Raised the limit.')!.body;
    const said = (role: string) => JSON.stringify(messages.filter((message: any) => message.role === role));
    expect(said('assistant')).toContain('Set the limit.');
    expect(said('user')).toContain(
      String.raw`limit.js, line 10:\n> +let max = 10;\n\nTen is too few.\n\nlimit.js, line 19:`,
    );
    expect(fingerprint(repo)).toEqual(mine);

    await page.getByRole('button', { name: 'Changes since revision 1' }).click();
    await expect(diff(page).locator('[data-line][data-line-type=change-deletion]')).toHaveText(['let max = 10;']);
    await page.getByRole('combobox', { name: 'Revision' }).selectOption('Revision 1');
    await expect(verdict(page).getByRole('button', { name: 'Use revision 1' })).toBeVisible();
    await expect(diff(page)).toContainText('max = 10;');
    await page.getByRole('combobox', { name: 'Revision' }).selectOption('Revision 2');
    await expect(result(page, 'docs')).toContainText('stale');
    await page.getByRole('button', { name: 'Resume the run' }).click();
    await expect(result(page, 'Combined result')).toContainText('2 tasks');

    await page.getByRole('button', { name: 'Try it first…' }).click();
    await expect(page.getByRole('dialog', { name: 'Try the result' })).toContainText(
      /cd \S+ && \S+claude --resume [\w-]{36}/,
    );
    await page.getByRole('button', { name: 'Open in editor' }).click();
    await expect
      .poll(() => existsSync(opened) && readFileSync(opened, 'utf8'))
      .toBe(code('// half', 'let max = 100;', 'let log = true;'));
    await page.getByRole('button', { name: 'Close' }).click();
    expect(fingerprint(repo)).toEqual(mine);

    await page.getByRole('checkbox', { name: 'Include hunk 2 of limit.js' }).uncheck();
    await apply(page);
    expect(read()).toBe(code('// half, and más', 'let max = 100;', 'let log;'));
    const { 'limit.js': _, ...untouched } = mine;
    expect(fingerprint(repo, { skip: ['limit.js'] })).toEqual(untouched);

    await page.getByRole('button', { name: 'Undo' }).click();
    await expect(page.getByRole('region', { name: 'Applied so far' })).toContainText('undone');
    await expect(verdict(page)).toContainText('Applies cleanly');
    expect(fingerprint(repo)).toEqual(mine);
  } finally {
    await agents.close();
  }
});

test('an agent redoes a result that conflicts with an edit made meanwhile, and that applies cleanly', async ({
  open,
  scratch,
}) => {
  const body = `const isMarked = fs.readFileSync('limit.txt', 'utf8').includes('<<<<<<<');
    fs.writeFileSync('limit.txt', isMarked ? 'limit: 2 a minute\\n' : 'limit: 2\\n'); await print('Done.');`;
  const config = JSON.stringify({ agents: { coder: genericAgent(scratch, 'coder', body) } });
  const repo = makeRepo(scratch.path('repo'), { 'limit.txt': 'limit: 1\n', '.flow.yaml': config });
  const { page } = await open(repo);
  await startPlan(page, repo, { tasks: [{ id: 'raise', agent: 'coder', prompt: 'Raise it.' }] });
  await expect(runStatus(page)).toHaveText('Completed');
  writeFiles(repo, { 'limit.txt': 'limit: 1 a minute\n' });
  const mine = fingerprint(repo);

  await showView(page, 'Review');
  await page.getByRole('button', { name: 'Let an agent redo it' }).click();
  await expect(page.getByRole('region', { name: 'Run summary' })).toContainText('Redo');
  await expect(runStatus(page)).toHaveText('Completed');
  expect(fingerprint(repo)).toEqual(mine);
  await showView(page, 'Review');
  await apply(page);
  expect(readFileSync(join(repo, 'limit.txt'), 'utf8')).toBe('limit: 2 a minute\n');
});
