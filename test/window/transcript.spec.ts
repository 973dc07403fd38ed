import { makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, test } from './support/launch.ts';
import { meter, pane, runStatus, startPlan, taskNode, transcript } from './support/run-view.ts';
import { genericAgent, openGate, writeProgram } from './support/scripted-agent.ts';

test('text written one byte at a time shows exactly in the live pane', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const coder = genericAgent(
    scratch,
    'slow',
    `await until('watching');
     for (const byte of Buffer.from('né 東京 🙂')) { await print(Buffer.of(byte)); await sleep(40); }
     await until('seen');`,
  );
  await startPlan(page, repo, { agents: { coder }, tasks: [{ id: 'slow', prompt: 'Say it.' }] });
  await expect(transcript(page, 'slow')).toContainText('Say it.');
  openGate(scratch, 'watching');
  await expect(transcript(page, 'slow').locator('pre')).toHaveText('né 東京 🙂');
  await expect(taskNode(page, 'slow')).toContainText('Running');

  openGate(scratch, 'seen');
  await expect(runStatus(page)).toHaveText('Completed');
  expect(await transcript(page, 'slow').locator('pre').textContent()).toBe('né 東京 🙂');
  await expect(meter(page, 'Tokens')).toContainText('(estimated)');
  await expect(meter(page, 'Cost')).toContainText('coder not priced');
});

test('a 20 MB event is folded, and the final event without a newline still counts', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const bin = writeProgram(
    scratch,
    'huge',
    `const say = (id, text) => emit({ type: 'item.completed', item: { id, type: 'agent_message', text } });
     await emit({ type: 'thread.started', thread_id: 'thread-1' });
     await say('item_0', 'word '.repeat(4_000_000));
     await until('seen');
     await say('item_1', 'The **short** answer.');
     await print(JSON.stringify({ type: 'turn.completed', usage: { input_tokens: 1200, cached_input_tokens: 0, output_tokens: 300 } }));`,
  );
  await startPlan(page, repo, {
    agents: { coder: { harness: 'codex', bin } },
    tasks: [{ id: 'huge', prompt: 'Talk.' }],
  });
  const log = transcript(page, 'huge');
  const unfold = log.getByRole('button', { name: /Show [\d,]+ more characters/ });
  await expect(unfold).toBeVisible();
  await expect(log).toContainText(/19,\d{3},\d{3} further characters only in the transcript file/);
  expect((await log.innerText()).length).toBeLessThan(2000);

  openGate(scratch, 'seen');
  await expect(taskNode(page, 'huge')).toContainText('Done');
  await expect(log.locator('strong')).toHaveText('short');
  await expect(meter(page, 'Tokens')).toContainText('1.5k spent');
  await unfold.click();
  await expect.poll(async () => (await log.innerText()).length).toBeGreaterThan(6000);
});

test('tool calls are folded, and open on coloured output and on diffs', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const call = (id: string, name: string, input: object, content: string, is_error = false) => [
    { type: 'assistant', message: { id: `m-${id}`, content: [{ type: 'tool_use', id, name, input }] } },
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: id, content, is_error }] } },
  ];
  const events = [
    { type: 'system', subtype: 'init', session_id: 'session-1' },
    ...call('a', 'Edit', { file_path: 'limit.ts', old_string: 'max = 1', new_string: 'max = 2' }, 'Edited.'),
    ...call('b', 'Bash', { command: 'npm test' }, '\x1b]0;title\x07\x1b[2K10%\r\x1b[32m12 passed\x1b[0m <i>\x07'),
    ...call('c', 'Bash', { command: 'npm run lint' }, 'lint is broken', true),
    {
      type: 'result',
      subtype: 'success',
      result: 'Done.',
      total_cost_usd: 0.25,
      usage: { input_tokens: 9, output_tokens: 1 },
    },
  ];
  const bin = writeProgram(scratch, 'tools', `for (const event of ${JSON.stringify(events)}) await emit(event);`);
  await startPlan(page, repo, {
    agents: { coder: { harness: 'claude', bin } },
    tasks: [{ id: 'fix', prompt: 'Fix.' }],
  });
  const log = transcript(page, 'fix');
  await expect(log.locator('pre')).toHaveText(['lint is broken']);
  await log.getByRole('button', { name: 'Edit limit.ts +1 −1' }).click();
  await log.getByRole('button', { name: 'Run npm test' }).press('Enter');
  await expect(log.locator('pre')).toHaveText(['-max = 1+max = 2', '12 passed <i>', 'lint is broken']);
  await expect(log.getByText('12 passed')).toHaveClass('text-good');
  await expectAccessible(page);
});

test('a pane follows the tail until the person scrolls up, and draws only what is in sight', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const program = writeProgram(
    scratch,
    'chatty',
    `const lines = async (from, to) => { for (let n = from; n <= to; n += 100) await print(Array.from({ length: 100 }, (_, i) => 'line ' + (n + i) + '.\\n').join('')); };
     await lines(1, 200_000); await until('more'); await lines(200_001, 201_000);`,
  );
  await startPlan(page, repo, { tasks: [{ id: 'chatty', run: [program] }] });
  const log = transcript(page, 'chatty');
  const fromEnd = () => log.evaluate((element) => element.scrollHeight - element.scrollTop - element.clientHeight);
  await expect(log).toContainText('line 200000.');
  await expect.poll(fromEnd).toBeLessThan(2);
  expect((await log.innerText()).split('\n').length).toBeLessThan(1000);

  await log.hover();
  await page.mouse.wheel(0, -600);
  const latest = pane(page, 'chatty').getByRole('button', { name: 'Latest' });
  await expect(latest).toBeVisible();
  openGate(scratch, 'more');
  await expect(runStatus(page)).toHaveText('Completed');
  await expect(log).toContainText('line 199970.');
  await expect(log).not.toContainText('line 201000.');
  await latest.click();
  await expect(log).toContainText('line 201000.');
  await expect.poll(fromEnd).toBeLessThan(2);

  const firstLine = async () => {
    await log.evaluate((element) => element.scrollTo(0, 0));
    await expect(log.locator('[data-index="0"]')).toBeInViewport();
    return Number((await log.locator('[data-index="0"]').innerText()).match(/line (\d+)\./)![1]);
  };
  const before = await firstLine();
  await log.getByRole('button', { name: 'Show earlier' }).click();
  await expect.poll(firstLine).toBeLessThan(before);
});
