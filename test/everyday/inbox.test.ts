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
