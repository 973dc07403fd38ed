import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { makeRepo } from '../support/repo.ts';
import { answerFileDialogs, ask, expect, test } from './support/launch.ts';
import { runStatus, startPlan, transcript } from './support/run-view.ts';
import { writeProgram } from './support/scripted-agent.ts';

test('the page is sandboxed, and what an agent writes stays text and reaches no server', async ({
  launch,
  scratch,
}) => {
  const visits: unknown[] = [];
  const server = createServer((request, response) => response.end(String(visits.push(request.url))));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const site = `http://127.0.0.1:${(server.address() as any).port}`;

  const repo = makeRepo(scratch.path('repo'));
  const { app, page, errors } = await launch({ folder: repo });
  const opened = await app.evaluateHandle(({ shell }) => {
    const urls: string[] = [];
    shell.openExternal = async (url) => void urls.push(url);
    return urls;
  });
  const preferences = await app.evaluate(({ BrowserWindow }) =>
    (BrowserWindow.getAllWindows()[0].webContents as any).getLastWebPreferences(),
  );
  expect(preferences).toMatchObject({ sandbox: true, contextIsolation: true, nodeIntegration: false });
  const pid = await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].webContents.getOSProcessId());
  // In Chromium's sandbox the page has a process namespace of its own, and so a second id.
  const isConfined = /^NSpid:\t\d+\t/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  expect(isConfined).toBe(process.getuid?.() !== 0);
  expect(await page.evaluate('[typeof require, typeof process, Object.keys(fanfold)]')).toEqual([
    'undefined',
    'undefined',
    ['request', 'subscribe'],
  ]);

  const text = `Look: <b>bold</b> <script>document.title = 'ran'</script>\n\n![chart](${site}/chart.png) [code](javascript:void(0)) [manual](${site}/manual)`;
  const events = [
    { type: 'thread.started', thread_id: 'thread-1' },
    { type: 'item.completed', item: { id: 'item_0', type: 'agent_message', text } },
    { type: 'turn.completed', usage: { input_tokens: 10, cached_input_tokens: 0, output_tokens: 1 } },
  ];
  const bin = writeProgram(scratch, 'writer', `for (const event of ${JSON.stringify(events)}) await emit(event);`);
  await startPlan(page, repo, {
    agents: { coder: { harness: 'codex', bin } },
    tasks: [{ id: 'write', prompt: 'Write.' }],
  });
  const log = transcript(page, 'write');
  await expect(log).toContainText("<b>bold</b> <script>document.title = 'ran'</script>");
  await expect(log).toContainText('[image: chart] code manual');
  await expect(log.locator('b, script, img')).toHaveCount(0);
  await expect(log.getByRole('link')).toHaveText(['manual']);
  await log.getByRole('link').click();
  await expect.poll(() => opened.jsonValue()).toEqual([`${site}/manual`]);
  expect(errors).toEqual([]);

  // Should markup ever get into the page, the policy still holds.
  const outcome = await page.evaluate(async (address) => {
    document.head.append(Object.assign(document.createElement('script'), { text: 'window.inlineRan = true' }));
    const image = Object.assign(new Image(), { src: `${address}/image` });
    return {
      inlineRan: 'inlineRan' in window,
      image: await image.decode().then(
        () => 'loaded',
        () => 'refused',
      ),
      fetch: await fetch(address, { mode: 'no-cors' }).then(
        () => 'loaded',
        () => 'refused',
      ),
      popup: window.open('about:blank'),
      notifications: await Notification.requestPermission(),
    };
  }, site);
  expect(outcome).toEqual({
    inlineRan: false,
    image: 'refused',
    fetch: 'refused',
    popup: null,
    notifications: 'denied',
  });
  await expect.poll(() => errors.join()).toMatch(/script-src.*img-src.*default-src/s);
  expect(errors.splice(0).filter((error) => !/Content Security Policy/.test(error))).toEqual([]);

  const navigation = await app.evaluateHandle(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    return {
      tried: new Promise((done) => webContents.once('will-frame-navigate', (event) => done(event.defaultPrevented))),
    };
  });
  await page.evaluate((address) => location.assign(address), site);
  expect(await navigation.evaluate(({ tried }) => tried)).toBe(true);
  expect(await opened.jsonValue()).toEqual([`${site}/manual`]);
  expect(app.windows()).toHaveLength(1);
  expect(visits).toEqual([]);
  server.close();
});

test('requests are validated, and reach nothing outside the open project', async ({ open, scratch }) => {
  const [repo, other] = [makeRepo(scratch.path('repo')), makeRepo(scratch.path('other'))];
  const { app, page } = await open(repo);
  const codeOf = async (channel: string, args: unknown) => (await ask(page, channel, args)).problem?.code;
  const runId = await startPlan(page, repo, { tasks: [{ id: 'hello', run: 'echo hello' }] });
  await expect(runStatus(page)).toHaveText('Completed');

  expect(await codeOf('no.such', {})).toBe('bad_input');
  expect(await codeOf('constructor', {})).toBe('bad_input');
  expect(await codeOf('run.list', { extra: 1 })).toBe('bad_input');
  expect(await codeOf('run.send', { runId: 7, command: { type: 'stop' } })).toBe('bad_input');
  expect(await codeOf('run.send', { runId, command: { type: 'resume', budget: { max_tokens: -1 } } })).toBe(
    'bad_input',
  );
  expect(await codeOf('run.send', { runId, command: { type: 'record', facts: [] } })).toBe('bad_input');
  expect(
    await codeOf('run.transcripts', { runId, reads: [{ leafId: '../../journal', raw: false, cursor: 'tail' }] }),
  ).toBe('bad_input');
  expect(await codeOf('project.reopen', { folder: other })).toBe('refused');

  const outside = scratch.path('outside.json');
  writeFileSync(outside, JSON.stringify({ tasks: [{ id: 'mark', run: ['touch', scratch.path('ran')] }] }));
  symlinkSync(outside, join(repo, 'link.json'));
  for (const file of [outside, '../outside.json', 'link.json'])
    expect(await codeOf('run.start', { file })).toBe('not_found');
  expect(existsSync(scratch.path('ran'))).toBe(false);

  await answerFileDialogs(app, other);
  await app.evaluate(({ Menu }) => Menu.getApplicationMenu()!.getMenuItemById('open')!.click());
  await expect(page).toHaveTitle('other – Fanfold');
  expect(await ask(page, 'run.list')).toEqual({ ok: true, value: [] });
  for (const channel of ['review.diff', 'review.apply']) expect(await codeOf(channel, { runId })).toBe('not_found');
  expect(await codeOf('run.send', { runId, command: { type: 'stop' } })).toBe('not_found');

  const fromAnotherWindow = await app.evaluate(async ({ app, BrowserWindow }) => {
    const second = new BrowserWindow({
      show: false,
      webPreferences: { preload: `${app.getAppPath()}/out/preload/index.cjs` },
    });
    await second.loadURL('about:blank');
    return second.webContents.executeJavaScript(`fanfold.request('run.list', {})`).finally(() => second.destroy());
  });
  expect(fromAnotherWindow).toMatchObject({ ok: false, problem: { code: 'refused' } });
});
