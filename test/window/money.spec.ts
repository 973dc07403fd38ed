import { readFileSync } from 'node:fs';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { meter, pane, runStatus, startPlan, taskNode, transcript } from './support/run-view.ts';
import { genericAgent, openGate, writeProgram } from './support/scripted-agent.ts';

const button = (page, name: string) => page.getByRole('button', { name, exact: true });
const send = async (page, task: string, text: string) => {
  await page.getByRole('textbox', { name: `Message to ${task}` }).fill(text);
  await page.keyboard.press('Enter');
};

test('a run that waits on a question with too little budget can be raised, resumed or stopped', async ({
  open,
  scratch,
}) => {
  const bin = writeProgram(
    scratch,
    'claude',
    `const result = process.argv.includes('--resume') ? 'Done.' : 'BLOCKED: Which port?\\n- 80\\n- 443';
    await emit({ type: 'system', subtype: 'init', session_id: 's', apiKeySource: 'none' });
    await emit({ type: 'result', subtype: 'success', result, usage: { input_tokens: 20000 } });`,
  );
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const budget = { max_tokens: 40_000, max_usd: 5 };
  await startPlan(page, repo, {
    budget,
    agents: { coder: { harness: 'claude', bin } },
    tasks: [{ id: 'a', prompt: 'Go.' }],
  });
  await expect(runStatus(page)).toHaveText('Waiting');
  await expect(meter(page, 'Cost')).toContainText(/~\$0.20 at API prices.*paid by your Claude subscription/);
  for (const name of ['Raise budget', 'Resume…', 'Stop run']) await expect(button(page, name)).toBeEnabled();
  await expectAccessible(page);

  await send(page, 'a', '443');
  await expect(page.getByText(/at least 50,000 tokens\. Press Raise budget/).first()).toBeVisible();
  await button(page, 'Raise budget').click();
  await page.getByLabel('Token limit').fill('100k');
  await button(page, 'Raise').click();
  await expect(meter(page, 'Tokens')).toContainText('80k free');

  await button(page, 'Stop run').click();
  await expect(runStatus(page)).toHaveText('Stopped');
  await send(page, 'a', '443');
  await expect(runStatus(page)).toHaveText('Completed');
  await expect(taskNode(page, 'a')).toContainText('no changes');
});

test('a cut-off command is marked, and raising the budget of a failed run goes on with it', async ({
  open,
  scratch,
}) => {
  const bin = writeProgram(
    scratch,
    'claude',
    `const usage = { input_tokens: 200000, output_tokens: 9 };
    await emit({ type: 'system', subtype: 'init', session_id: 's' });
    if (process.argv.includes('--resume')) await emit({ type: 'result', subtype: 'success', result: 'Done.', usage });
    else {
      const content = [{ type: 'tool_use', id: 't', name: 'Bash', input: { command: 'npm test' } }];
      await emit({ type: 'assistant', message: { id: 'm', model: 'claude-opus-4-5', content, usage } });
      await until('never');
    }`,
  );
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const agents = { coder: { harness: 'claude', bin } };
  await startPlan(page, repo, { budget: { max_usd: 0.5 }, agents, tasks: [{ id: 'a', prompt: 'Go.' }] });
  await expect(runStatus(page)).toHaveText('Failed');
  await expect(transcript(page, 'a')).toContainText(/npm test\s*cut off/);
  await expect(pane(page, 'a').getByRole('alert')).toHaveText(/passed its limit of \$0.50\.Press Raise budget[^-]*$/);

  await button(page, 'Raise budget').click();
  await page.getByLabel('Cost limit in dollars').fill('9');
  await button(page, 'Raise').click();
  await expect(runStatus(page)).toHaveText('Completed');
});

test('the view says who took over, why a task waits, and that a stale task needs a resume', async ({
  open,
  scratch,
}) => {
  const fails = (words: string) => `console.error(${JSON.stringify(words)}); process.exit(1);`;
  const agents = {
    spent: {
      ...genericAgent(scratch, 'spent', fails('Usage limit reached. Try again in 3 hours.')),
      fallback: 'spare',
    },
    spare: genericAgent(scratch, 'spare', "fs.appendFileSync(process.env.FANFOLD_TASK, 'x');"),
    shaky: genericAgent(
      scratch,
      'shaky',
      `if (!fs.existsSync(${JSON.stringify(scratch.path('up.gate'))})) { ${fails('API Error: 529 Overloaded')} }`,
    ),
  };
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const tasks = [
    { id: 'a', agent: 'spent', prompt: 'Go.' },
    { id: 'b', agent: 'shaky', prompt: 'Go.', depends_on: ['a'] },
  ];
  await startPlan(page, repo, { agents, tasks });
  await expect(pane(page, 'b')).toContainText(/Outage, next try in.*529 Overloaded/s);
  openGate(scratch, 'up');
  await taskNode(page, 'a').click();
  await expect(runStatus(page)).toHaveText('Completed');
  await expect(pane(page, 'a')).toContainText('spare for spent');

  await send(page, 'a', 'More.');
  await expect(runStatus(page)).toHaveText('Needs a resume');
  await expect(page.getByRole('region', { name: 'Run summary' })).toContainText('1 of 2 done · 1 stale');
  await expect(taskNode(page, 'b').getByText('Stale', { exact: true })).toBeVisible();
});

test('the Agents page says who pays, and takes a fallback that leads somewhere', async ({ launch, scratch }) => {
  const status =
    "{ loggedIn: true, ...(process.env.ANTHROPIC_API_KEY ? { apiKeySource: 'ANTHROPIC_API_KEY' } : { authMethod: 'claude.ai' }) }";
  const bin = writeProgram(scratch, 'claude', `await emit(${status});`);
  writeFiles(scratch.path('data'), { 'config.yaml': `agents:\n  coder: { harness: claude, bin: ${bin} }\n` });
  const { page } = await launch({ folder: makeRepo(scratch.path('repo')), env: { ANTHROPIC_API_KEY: 'dummy' } });
  await showView(page, 'Agents');
  await expect(page.getByRole('region', { name: 'Health' })).toContainText(
    /Paid by the API key.*instead of your Claude subscription/,
  );
  const saved = () => readFileSync(scratch.path('data', 'config.yaml'), 'utf8');

  await page.getByLabel('Fallback').fill('coder');
  await button(page, 'Save').click();
  await expect(page.getByText(/leads back to it/).first()).toBeVisible();
  expect(saved()).not.toContain('fallback');
  await page.getByLabel('Fallback').fill('reviewer');
  await button(page, 'Save').click();
  await expect.poll(saved).toContain('fallback: reviewer');
});
