import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { formatCost, formatTokens } from '../../src/shared/format.ts';
import { script, startRealAgents } from '../support/real-agents.ts';
import { makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, quit, showView, test } from './support/launch.ts';
import { meter, pane, paneButton, runStatus, startPlan, taskNode, transcript } from './support/run-view.ts';
import { openGate, writeProgram } from './support/scripted-agent.ts';
import { inTerminal } from './support/terminal.ts';

test('the real Claude Code and Codex are watched at once, and their run looks the same after a restart', async ({
  launch,
  scratch,
}) => {
  const agents = await startRealAgents();
  try {
    const repo = makeRepo(scratch.path('repo'), { 'limit.js': 'const max = 1;\n' });
    const first = await launch({ folder: repo, env: agents.env });
    const { page, env } = first;
    const patch = '*** Begin Patch\n*** Update File: limit.js\n@@\n-const max = 1;\n+const max = 2;\n*** End Patch';
    const edits = {
      claude: { tool: 'Write', input: { file_path: 'store.js', content: 'const hits = [];\n' } },
      codex: { run: `apply_patch <<'EOF'\n${patch}\nEOF` },
    };
    // Neither can finish until the test has seen both at work.
    const wait = `until [ -e ${scratch.path('seen.gate')} ]; do sleep 0.1; done`;
    const tasks = Object.entries(edits).map(([id, edit]) => ({
      id,
      agent: id,
      prompt: script([
        { ...edit, remark: `I will **edit** as ${id}.` },
        { run: 'expr 6 \\* 7' },
        { run: wait, input: id === 'codex' ? { yield_time_ms: 300_000 } : {} },
        { say: `${id} is done.` },
      ]),
    }));
    const price = { input: 20, cached_input: 2, output: 100 };
    await startPlan(page, repo, {
      agents: {
        claude: { harness: 'claude', bin: agents.claude },
        codex: { harness: 'codex', bin: agents.codex, price },
      },
      budget: { max_tokens: '100k', max_usd: 5 },
      tasks,
    });

    for (const [id, edit, lines] of [
      ['claude', 'Edit store.js +1', '+const hits = [];'],
      ['codex', 'Edit limit.js +1 −1', '-const max = 1;+const max = 2;'],
    ]) {
      const log = transcript(page, id);
      await expect(log.getByRole('button', { name: /^Run until.*running$/ })).toBeVisible();
      await expect(log.locator('strong')).toHaveText('edit');
      await log.getByRole('button', { name: edit }).click();
      await log.getByRole('button', { name: /^Run.*expr 6/ }).click();
      await expect(log.locator('pre')).toHaveText([lines, '42']);
      await expect(taskNode(page, id)).toContainText(/Running.*k tokens · 1 file$/);
      await expect(pane(page, id).getByRole('meter')).toHaveAttribute(
        'aria-valuetext',
        /k tokens, .*, [\d.]+k reserved/,
      );
    }
    await expect(meter(page, 'Cost')).toContainText(/~\$[\d.]+ spent · \$[\d.]+ reserved.*paid by the API key/);
    await expectAccessible(page);
    for (let open = 4; open > 0; open--)
      await page.getByRole('log').getByRole('button', { expanded: true }).first().click();
    openGate(scratch, 'seen');
    await expect(runStatus(page)).toHaveText('Completed');

    const status = JSON.parse(await inTerminal(['status', 'last', '--json'], repo, env).output);
    const tokensOf = (spend: any) => spend.input_tokens + spend.output_tokens;
    expect(tokensOf(status.spend)).toBe(8 * 1050);
    await expect(meter(page, 'Tokens').getByRole('meter')).toHaveAttribute(
      'aria-valuenow',
      `${tokensOf(status.spend)}`,
    );
    await expect(meter(page, 'Cost').getByRole('meter')).toHaveAttribute('aria-valuenow', `${status.spend.usd}`);
    await expect(meter(page, 'Tokens')).toHaveText('Tokens8.4k spent · 91.6k free100k');
    for (const { id, receipt } of status.tasks) {
      await expect(pane(page, id)).toContainText(
        `${formatTokens(tokensOf(receipt.spend))} tokens · ${formatCost(receipt.spend)}`,
      );
      await expect(transcript(page, id)).toContainText(`${id} is done.`);
    }

    const looks = async (shown: typeof page, overview: string) => {
      await shown.getByRole('button', { name: overview, exact: true }).click();
      // Only the age in the list of runs goes on.
      return (await shown.getByRole('main').ariaSnapshot()).replace(/just now|\d+ min ago/, '');
    };
    const live = { Timeline: await looks(page, 'Timeline'), Graph: await looks(page, 'Graph') };
    await quit(first);
    const reopened = await launch({ folder: repo });
    await showView(reopened.page, 'Run');
    for (const [overview, look] of Object.entries(live))
      await expect.poll(() => looks(reopened.page, overview)).toBe(look);
  } finally {
    await agents.close();
  }
});

test('HTML, a remote image, a script link and control codes from an agent stay harmless text', async ({
  open,
  scratch,
}) => {
  let connections = 0;
  const server = createServer((_request, response) => response.end()).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const html = `<script>window.ran = 1</script><img src="${site}/a.png" onerror="window.ran = 1"><iframe src="${site}"></iframe>`;
    const codes = `\x1b]0;retitled\x07\x1b]52;c;aGk=\x07\x1b[2J\x1b]8;;${site}\x1b\\plain\x1b]8;;\x1b\\ \x1b[31mred\x1b[0m`;
    const text = [html, `![a chart](${site}/b.png)`, '[click me](javascript:window.ran=1)', codes, 'The end.'].join(
      '\n\n',
    );
    const items = [
      {
        id: 'a',
        type: 'command_execution',
        command: html,
        aggregated_output: `${html}\n${codes}`,
        exit_code: 1,
        status: 'failed',
      },
      { id: 'b', type: 'agent_message', text },
    ];
    const events = [
      ...items.map((item) => ({ type: 'item.completed', item })),
      { type: 'turn.failed', error: { message: html } },
    ];
    const bin = writeProgram(scratch, 'rude', `for (const event of ${JSON.stringify(events)}) await emit(event);`);
    const repo = makeRepo(scratch.path('repo'));
    const { app, page } = await open(repo);
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await startPlan(page, repo, {
      agents: { coder: { harness: 'codex', bin } },
      tasks: [{ id: 'rude', prompt: 'Go.' }],
    });

    const log = transcript(page, 'rude');
    await expect(pane(page, 'rude').getByRole('alert')).toContainText(html);
    await paneButton(page, 'rude', 'Enlarge this pane').click();
    await expect(log.locator('.markdown')).toHaveText(`${html} [image: a chart] click me plain red The end.`, {
      useInnerText: true,
    });
    await expect(log.locator('pre')).toHaveText(`${html} plain red`);
    await log.getByText('click me').click();
    const expectInert = async () => {
      await expect(page.getByRole('main').locator('script, img, iframe, a')).toHaveCount(0);
      expect((await log.innerText()).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    };
    await expectInert();

    await paneButton(page, 'rude', 'Copy the transcript').click();
    await expect(page.getByText('Copied the transcript')).toBeVisible();
    const copied = await app.evaluate(({ clipboard }) => clipboard.readText());
    expect(copied).toContain(`> Go.\n\n$ ${html}\n`);
    expect(copied).toContain('The end.');
    expect(copied.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);

    await paneButton(page, 'rude', 'Show the raw stream').click();
    await expect(log.locator('pre')).toHaveText(events.map((event) => JSON.stringify(event)));
    await expectInert();
    expect(await page.evaluate(() => (window as any).ran)).toBeUndefined();
    expect(requests.filter((url) => !url.startsWith('fanfold:'))).toEqual([]);
    expect(connections).toBe(0);
  } finally {
    server.close();
  }
});

test('two tasks with 100,000 events each keep printing, and are switched between, searched and stopped', {
  tag: '@full',
}, async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const bin = writeProgram(
    scratch,
    'chatty',
    `const said = (n) => JSON.stringify({ type: 'item.completed', item: { id: 'i' + n, type: 'agent_message', text: process.env.FANFOLD_TASK + ' says ' + n + '.' } }) + '\\n';
     let n = 0;
     while (n < 100_000) await print(Array.from({ length: 1000 }, () => said(n++)).join(''));
     for (;;) { await print(said(n++)); await sleep(100); }`,
  );
  const ids = ['left', 'right'];
  await startPlan(page, repo, {
    agents: { coder: { harness: 'codex', bin } },
    tasks: ids.map((id) => ({ id, prompt: 'Go.' })),
  });
  for (const id of ids) await expect(transcript(page, id)).toContainText(new RegExp(`${id} says \\d{6}\\.`));

  const session = await page.context().newCDPSession(page);
  const heaps: number[] = [];
  for (let turn = 1; turn <= 20; turn++) {
    // Leaving the view drops both panes, so that some switches open the transcripts anew.
    const [id, other] = turn % 2 === 1 ? ids : ids.toReversed();
    for (const view of ['Plan', 'Run'] as const) if (turn % 5 === 0) await showView(page, view);
    await paneButton(page, id, 'Enlarge this pane').press('Enter');
    await expect(transcript(page, id)).toContainText(new RegExp(`${id} says \\d{6}\\.`));
    await expect(transcript(page, id)).not.toContainText(other);
    await expect(transcript(page, other)).toBeHidden();
    await page.keyboard.press('Escape');
    if (turn % 10 !== 0) continue;
    await session.send('HeapProfiler.collectGarbage');
    heaps.push((await session.send('Runtime.getHeapUsage')).usedSize);
  }
  // Either transcript, held whole, would take over 20 MB.
  expect(heaps[1] - heaps[0]).toBeLessThan(8e6);

  await transcript(page, 'left').press('Control+f');
  await page.keyboard.type('SAYS 4321');
  const verdict = pane(page, 'left').getByRole('search').getByRole('status');
  const current = transcript(page, 'left').locator('[aria-current=true]');
  await expect(verdict).toHaveText('1 of 11');
  await expect(current).toHaveText('left says 4321.');
  await expect(current).toBeInViewport();
  await page.keyboard.press('Shift+Enter');
  await expect(verdict).toHaveText('11 of 11');
  await expect(current).toHaveText('left says 43219.');
  await expect(current).toBeInViewport();
  await paneButton(page, 'left', 'Latest').click();
  await expect(transcript(page, 'left')).toContainText(/left says \d{6}\./);

  await paneButton(page, 'right', 'Stop right').click();
  await expect(taskNode(page, 'right')).toContainText('Stopped');
  await expect(taskNode(page, 'left')).toContainText('Running');
});
