import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, warningsOf } from '../support/lab.ts';
import { makeRepo } from '../support/repo.ts';

test('the inbox lists each run of every repository under its next step, and `notify` hears of each once', async () => {
  await using lab = await openLab();
  const [other, heard] = [makeRepo(lab.path('other')), lab.path('heard')];
  lab.configure({ notify: ['sh', '-c', `cat >> ${heard}`] });
  const named = (name: string, task: object, more = {}) => ({ name, tasks: [task], ...more });
  const asking = await lab.run(named('asks', sh('a', 'echo "BLOCKED: Which \\"one\\"?"')));
  await lab.run(named('gate', { id: 'g', approval: 'Ship it?' }), '--repo', other);
  await lab.run(named('poor', sh('p', 'true')), '--max-tokens', '10');
  await lab.run(named('ready', sh('r', 'echo r > r.txt'), { verify: 'true' }));
  const live = lab.startRun(named('live', sh('l', 'mark in; await never')));
  await lab.awaitMark('in');

  const listed = async (...args: string[]) => {
    const { json } = await lab.fanfold('inbox', '--json', ...args);
    return Object.values<any[]>(json).map((items) => items.map(({ name, reason }) => `${name} ${reason}`));
  };
  expect((await lab.fanfold('inbox', '--json')).json).toMatchObject({
    needs_you: [
      { name: 'poor', reason: 'budget' },
      {
        name: 'gate',
        reason: 'approval',
        repo: other,
        task: 'g',
        command: expect.stringMatching(/^fanfold approve \w+ g$/),
      },
      { name: 'asks', reason: 'question', message: 'Which "one"?' },
    ],
    running: [{ name: 'live', live: true }],
    ready: [{ name: 'ready', verify: 'passed', spend: { estimated: true } }],
  });
  const notices = readFileSync(heard, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(notices.map(({ event }) => event)).toEqual(['question', 'approval', 'budget', 'completed']);
  expect(notices[0]).toEqual({
    event: 'question',
    run_id: asking.json.run_id,
    name: 'asks',
    repo: lab.repo,
    message: expect.stringContaining('Which "one"?'),
  });

  // What is kept of each run for the next listing must give way to a kill, a dismissal and damage.
  live.child.kill('SIGKILL');
  await expect.poll(lab.owners).toEqual([]);
  await expect
    .poll(() =>
      readFileSync(heard, 'utf8')
        .trim()
        .split('\n')
        .slice(4)
        .map((line) => JSON.parse(line)),
    )
    .toMatchObject([{ event: 'interrupted', name: 'live', message: expect.stringContaining('fanfold resume') }]);
  const after = [['live interrupted', 'poor budget', 'gate approval'], [], ['ready review']];
  expect(await listed('--dismiss', asking.json.run_id)).toEqual(after);
  writeFileSync(join(lab.home, 'summaries.json'), '{"build');
  expect(await listed()).toEqual(after);
});

test('a `notify` that fails is a warning, and nothing that it starts outlives the run', async () => {
  await using lab = await openLab();
  lab.configure({ notify: ['sh', '-c', 'sleep 300 & exit 7'] });
  const { code, json } = await lab.run([{ id: 'a', run: 'true' }]);
  expect([code, json.status]).toEqual([0, 'completed']);
  expect(warningsOf(json)).toBe('The `notify` command of your config ended with exit status 7.');
  expect(lab.strays()).toEqual([]);
});

test('each step through a migration that goes wrong says what is missing, and how to go on', async () => {
  await using lab = await openLab();
  lab.configure({
    agents: { sh: { price: { input: 1000, output: 1000 } } },
    forges: [{ url: 'https://git.example.com', kind: 'gitea', token_env: 'UNSET_TOKEN' }],
  });
  const said = async (...args: string[]) => lab.fanfold(...args).then(({ stdout, stderr }) => stdout + stderr);
  expect(await said('doctor')).toContain('The variable UNSET_TOKEN holds no token.');
  const items = sh('move', 'touch {{item}}.txt; test {{item}} != email', { for_each: ['cart', 'email'] });
  const run = lab.startRun([items, sh('slow', 'await go')]);
  await expect
    .poll(async () => (await lab.status()).tasks?.find(({ id }: any) => id === 'move')?.status)
    .toBe('failed');
  expect(await said('apply', 'last', '--check')).toContain('Left out, as not finished yet: slow.');
  lab.mark('go');
  const { run_id: id } = (await run.ended).json;
  expect((await lab.fanfold('inbox', '--json')).json).toMatchObject({
    needs_you: [{ reason: 'failed', message: 'move[1] (email) failed · 2 of 3 tasks done' }],
    ready: [],
  });
  expect(await said('revise', id, 'email', 'Use the shim')).toContain('Its tasks are: move[1] (email), ');
  await lab.fanfold('skip', id, 'move[1]');
  expect(await said('revise', id, 'move[1]', 'Use the shim')).toContain(`fanfold skip ${id} 'move[1]' --undo`);

  const poor = await said(
    'run',
    lab.plan([sh('a', 'true'), sh('b', 'true', { depends_on: ['a'] })]),
    '--max-usd',
    '0.001',
  );
  expect(poor).toMatch(/Go on +fanfold resume \w+ --max-usd N/);
  expect((await lab.fanfold('inbox', '--json')).json.needs_you[0].command).toMatch(/ --max-usd N$/);
  lab.configure({ agents: { coder: { harness: 'generic', bin: '', cmd_template: ['true'] } } });
  await lab.fanfold('add', id, 'Add a line');
  expect(await said('add', id, 'Add a line')).toContain('add-line has that prompt already');
});
