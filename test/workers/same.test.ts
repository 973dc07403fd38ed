// What works on one machine works on a pool.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { scripted, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';
import { awaitWait, ON, openPool, servedTokens, spentTokens, workerOf } from './support.ts';

const secret = (seed: string) => `sk${createHash('sha256').update(seed).digest('base64url').replace(/[-_]/g, 'x')}`;

test('a diamond of the real CLIs gives the same patches and spend as here, and no secret leaves its machine', async () => {
  await using pool = await openPool({ real: true, files: { 'a.txt': 'a\n', '.gitignore': '.env\n' } });
  const { lab, farm } = pool;
  const secrets = ['owner env', 'owner file', 'worker env', 'worker file'].map(secret);
  const agentsWith = (value: string) =>
    Object.fromEntries(['claude', 'codex'].map((harness) => [harness, { harness, env: { SERVICE: value } }]));
  lab.configure({ pools: { farm: farm.pool }, agents: agentsWith(secrets[0]) });
  writeFiles(lab.repo, { '.env': `DATABASE=${secrets[1]}\n`, 'draft.txt': 'uncommitted\n' });
  const workers = await Promise.all(
    ['one', 'two'].map((name) => farm.worker(name, { slots: 1, agents: agentsWith(secrets[2]) })),
  );
  for (const { data } of workers) writeFiles(data, { 'workers/files/repo/.env': `DATABASE=${secrets[3]}\n` });

  const writes = (line: string) => [{ run: `cat .env; echo "$SERVICE"; ${line}` }, { say: 'Done.' }];
  const tasksOf = (top: object) => [
    scripted('top', 'claude', writes('cat draft.txt > top.txt'), top),
    scripted('left', 'codex', writes('cat top.txt > left.txt'), { depends_on: ['top'], verify: 'test -s left.txt' }),
    scripted('right', 'claude', writes('echo right > right.txt'), { continue: 'top' }),
    scripted('end', 'codex', writes('cat left.txt right.txt > end.txt'), { depends_on: ['right'], continue: 'left' }),
  ];
  const settings = { copy: ['.env'], verify: 'grep -q right end.txt', budget: { max_tokens: '5M' } };
  const here = (await lab.run({ ...settings, tasks: tasksOf({}) })).json;
  const { json: there, stderr } = await lab.run({ ...settings, tasks: tasksOf({}) }, ...ON);
  expect(stderr).toMatch(/snapshot, uncommitted work included, to .*exchange\.git/);
  expect([there.status, there.verify.passed, there.warnings]).toEqual(['completed', true, []]);
  expect(there.spend).toEqual(here.spend);
  for (const id of ['top', 'left', 'right', 'end']) expect(lab.patchOf(there, id)).toBe(lab.patchOf(here, id));
  expect([workerOf(here, 'top'), workerOf(there, 'right'), workerOf(there, 'end')]).toEqual([
    null,
    workerOf(there, 'top'),
    workerOf(there, 'left'),
  ]);
  expect(taskOf(there, 'end').receipt.session_id).toBe(taskOf(there, 'left').receipt.session_id);
  expect((await lab.fanfold('logs', 'last', 'top')).stdout).toMatch(/DATABASE=\[.* masked\]/);

  // A session that has read this machine's secrets goes on at a worker.
  const mixed = (
    await lab.run(
      { ...settings, verify: undefined, tasks: tasksOf({ runs_on: 'local' }).filter(({ id }) => /top|right/.test(id)) },
      ...ON,
    )
  ).json;
  expect([mixed.warnings, workerOf(mixed, 'top'), workerOf(mixed, 'right')]).toEqual([[], null, expect.any(String)]);
  expect(taskOf(mixed, 'right').receipt.session_id).toBe(taskOf(mixed, 'top').receipt.session_id);

  // And one of a worker that has gone goes on at the other.
  const gone = workers.find(({ name }) => name === workerOf(there, 'end'))!;
  gone.ctrlC();
  expect(await gone.ended).toBe(0);
  const next = (
    await lab.fanfold('followup', there.run_id, scripted('', '', writes('echo more > more.txt')).prompt, '--json')
  ).json;
  expect([next.status, next.warnings, spentTokens(next)]).toEqual(['completed', [], 2100]);
  expect(next.tasks[0].receipt).toMatchObject({
    session_id: taskOf(there, 'end').receipt.session_id,
    worker: workers.find((each) => each !== gone)!.name,
  });
  expect(JSON.stringify(lab.requests().at(-1)!.body)).toContain('cat top.txt > left.txt');

  const { exchange, temporal } = farm.stored();
  expect([exchange.includes('masked]'), temporal.includes('masked]')]).toEqual([true, true]);
  expect(secrets.filter((each) => exchange.includes(each) || temporal.includes(each))).toEqual([]);
  expect([here, there, mixed, next].reduce((sum, report) => sum + spentTokens(report), 0)).toBe(servedTokens(lab));
});

test('panes, steering, stops, candidates, reuse, installs and gc', async () => {
  await using pool = await openPool({
    files: { 'package.json': '{"name":"app"}', 'pnpm-lock.yaml': '', '.gitignore': 'node_modules\n' },
  });
  const { lab, farm } = pool;
  lab.shell(
    'git -c user.name=T -c user.email=t@localhost tag -am one v1; git branch private $(git -c user.name=T -c user.email=t@localhost commit-tree -m unrelated HEAD^{tree})',
  );
  lab.write('bin/pnpm', '#!/bin/sh\nmkdir node_modules; echo "$1" > node_modules/made\n', 0o755);
  await farm.worker('one', { slots: 3, env: { PATH: `${lab.path('bin')}:${lab.env.PATH}` } });

  const plan = {
    runs_on: 'farm',
    tasks: [
      sh(
        'sees',
        `echo "$(git describe) $(cat node_modules/made) $(git branch --list private)" > saw.txt; test ! -e ${lab.home}/journal.db`,
      ),
      sh('loud', 'seq 60000; echo partial > loud.txt; mark loud; await never', { required: false }),
      sh('best', 'echo $$ > best.txt', { best_of: 2, judge: 'smallest', verify: 'test -s best.txt' }),
      {
        id: 'steered',
        agent: 'fake',
        prompt:
          'SH thread 7; echo $WORKER >> steered.txt; [ -e $LAB/marks/steered ] || { mark steered; await never; }; answer ok 10',
      },
      sh('here', 'cat saw.txt', { depends_on: ['sees'], runs_on: 'local' }),
    ],
  };
  const refused = await lab.run(plan);
  expect([refused.json.error.next, farm.refs()]).toEqual([expect.stringContaining('fanfold workers farm --allow'), []]);
  const listed = await lab.fanfold('workers', 'farm', '--allow', '--json');
  expect(listed.json).toMatchObject([{ allowed: true, problems: [], workers: [{ name: 'one', slots: 3, busy: 0 }] }]);

  const run = lab.startRun(plan);
  await Promise.all([lab.awaitMark('loud'), lab.awaitMark('steered')]);
  await expect
    .poll(async () => (await lab.fanfold('logs', 'last', 'loud')).stdout, { interval: 300 })
    .toMatch(/^60000$/m);
  await lab.fanfold('stop', 'last', 'loud');
  await lab.fanfold('revise', 'last', 'steered', 'Another way.');
  const { json } = await run.ended;
  expect(statusesOf(json)).toEqual({ sees: 'done', loud: 'cancelled', best: 'done', steered: 'done', here: 'done' });
  expect([taskOf(json, 'here').receipt.text.trim(), workerOf(json, 'here')]).toEqual(['v1 install', null]);
  expect(lab.patchOf(json, 'loud')).toContain('+partial');
  expect(lab.patchOf(json, 'steered')).toContain('+one\n+one');
  expect(lab.promptOf('steered')).toContain('Another way.');
  expect((await lab.fanfold('logs', 'last', 'loud')).stdout.match(/^\d+$/gm)!.map(Number)).toEqual(
    Array.from({ length: 60000 }, (_, at) => at + 1),
  );
  expect([lab.strays(), farm.stored().exchange.includes('unrelated')]).toEqual([[], false]);

  const again = (await lab.run({ tasks: plan.tasks.slice(0, 1) }, '--reuse', json.run_id)).json;
  expect([again.tasks[0].reused, workerOf(again, 'sees')]).toEqual([true, 'one']);

  lab.backdate(json.run_id);
  farm.hideExchange();
  expect((await lab.fanfold('gc', '--force', '--json')).stdout).toContain('stays, since its pool still has some of it');
  farm.showExchange();
  expect(farm.refs()).toEqual([expect.stringContaining('/base/'), expect.stringContaining('/base/')]);
  await lab.fanfold('gc', '--force');
  expect(farm.refs()).toEqual([]);
});

test('the first Ctrl-C finishes what the worker has, and the second hands it to another', {
  tags: 'full',
}, async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  const first = await farm.worker('one');
  const run = lab.startRun(
    [
      sh('short', 'mark short; await go; echo done > short.txt'),
      {
        id: 'long',
        agent: 'fake',
        prompt: 'SH thread 7; echo $WORKER >> long.txt; [ $WORKER = two ] || { mark long; await never; }; answer ok 10',
      },
      sh('later', 'true', { depends_on: ['short'] }),
    ],
    ...ON,
  );
  await Promise.all([lab.awaitMark('short'), lab.awaitMark('long')]);
  first.ctrlC();
  await expect.poll(async () => (await lab.fanfold('workers')).stdout).toMatch(/one +2\/2, leaving/);
  lab.mark('go');
  await awaitWait(lab, 'later', /No worker serves/);
  await farm.worker('two');
  first.ctrlC();
  expect(await first.ended).toBe(0);
  const { json } = await run.ended;
  expect([json.status, ...['short', 'long', 'later'].map((id) => workerOf(json, id))]).toEqual([
    'completed',
    'one',
    'two',
    'two',
  ]);
  expect(lab.patchOf(json, 'long')).toContain('+one\n+two');
  expect(warningsOf(json)).toContain('cut short at the worker one');
});

test('a secret in a command or an ignored file is not sent, and `--on local` keeps every task at home', async () => {
  await using pool = await openPool({ files: { '.gitignore': '.env*\nnotes.txt\n' } });
  const { lab, farm } = pool;
  const [mine, theirs] = ['mine', 'theirs'].map(secret);
  writeFiles(lab.repo, { '.env': `KEY=${mine}` });
  writeFiles((await farm.worker('one')).data, { 'workers/files/repo/.env': `KEY=${theirs}` });
  const tasks = [
    {
      id: 'here',
      agent: 'fake',
      runs_on: 'local',
      prompt: 'SH cp .env .env.mine; echo kept > notes.txt; thread 1; answer ok 1',
    },
    {
      id: 'there',
      continue: 'here',
      prompt: 'SH cp .env .env.theirs; thread 1; answer "$(cat notes.txt)" 2',
      agent: 'fake',
    },
    { id: 'literal', run: `! grep ${mine} README.md`, runs_on: 'farm' },
  ];
  const { json } = await lab.run({ copy: ['.env'], tasks }, ...ON);
  expect([taskOf(json, 'there').receipt.text, taskOf(json, 'literal').error.message]).toEqual([
    'kept',
    expect.stringContaining('a secret of this machine (KEY)'),
  ]);
  expect([mine, theirs].filter((each) => farm.stored().exchange.includes(each))).toEqual([]);
  expect(workerOf((await lab.resume('--on', 'local')).json, 'literal')).toBe(null);
});

test('a subfolder, a review, a repaired answer, a timeout and a script', { tags: 'full' }, async () => {
  await using pool = await openPool({ real: true, files: { 'app/a.txt': 'a\n' } });
  const { lab, farm } = pool;
  await farm.worker('one', { slots: 3 });
  const verdict = JSON.stringify({ accepted: true, reasons: 'Fine.' });
  const critic = { harness: 'generic', cmd_template: ['sh', '-c', `grep -q '^+b' && echo '${verdict}'`] };
  const tasks = [
    sh('reviewed', 'echo b >> a.txt', { review: 'critic' }),
    scripted('repaired', 'codex', [{ say: 'Three.' }, { say: { n: 3 } }], {
      schema: { type: 'object', required: ['n'] },
    }),
    sh('slow', 'echo half > half.txt; await never', { timeout_s: 2, required: false }),
  ];
  const { json } = await lab.run({ agents: { critic }, tasks }, ...ON, '--repo', 'app');
  expect(json.tasks).toMatchObject([
    { status: 'done', review: { accepted: true }, receipt: { worker: 'one', patch: { files: ['app/a.txt'] } } },
    { status: 'done', receipt: { value: { n: 3 } } },
    { error: { code: 'timeout' }, receipt: { patch: { files: ['app/half.txt'] } } },
  ]);
  const text = `export default (wf) => wf.parallel(['worktree', 'none'].map((isolation) => async () => (await wf.code('SH true', { agent: 'sh', isolation })).worker))`;
  expect((await lab.fanfold('run', lab.write('flow.mjs', text), '--json', ...ON)).json.result).toEqual(['one', null]);
});

test('a shallow clone and a `copy` file that git does not ignore each say what to do', { tags: 'full' }, async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  await farm.worker('one');
  writeFiles(lab.repo, { '.env': 'KEY=1' });
  const leaky = (await lab.run({ copy: ['.env'], tasks: [sh('a', 'true')] }, ...ON)).json;
  expect([warningsOf(leaky), farm.refs()]).toEqual([expect.stringContaining('Add it to .gitignore'), []]);

  lab.shell(
    'rm .env; git -c user.name=T -c user.email=t@localhost commit -qm two --allow-empty; git clone -q --depth 1 file://$PWD ../shallow',
  );
  const shallow = ['--repo', lab.path('shallow')];
  expect(warningsOf((await lab.run([sh('a', 'git log --format=%s > log.txt')], ...ON, ...shallow)).json)).toContain(
    'receive.shallowUpdate',
  );
  farm.git('config', 'receive.shallowUpdate', 'true');
  expect(lab.patchOf((await lab.resume(...shallow)).json, 'a')).toContain('+two');
});
