// The owner's process, and the commands that start, watch and leave it.

import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { type Lab, openLab, scripted, sh, statusesOf, taskOf } from '../support/lab.ts';

const slow = (id: string) => sh(id, `echo 1 >> ${id}.txt; mark ${id}; await go`);
const stateOf = (pid: number) => /\) (\w)/.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'))![1];

test('Ctrl-Z suspends only the watching: the budget holds meanwhile', async () => {
  await using lab = await openLab({ real: true });
  lab.configure({ agents: { claude: { reserve_tokens: 1000 } } });
  const first = {
    run: `touch ${lab.path('marks', 'started')}; until [ -e ${lab.path('marks', 'go')} ]; do sleep 0.05; done`,
  };
  const steps = [first, ...Array.from({ length: 30 }, () => ({ run: 'true', delay: 800 })), { say: 'Done.' }];
  const plan = lab.plan({ budget: { max_tokens: 3500 }, tasks: [scripted('a', 'claude', steps)] });
  const run = lab.start(['run', plan, '--json'], { isJob: true });
  await lab.awaitMark('started');
  // As the terminal does, to the whole job. The system drops SIGTSTP for a job that no shell controls.
  process.kill(-run.child.pid!, 'SIGSTOP');
  lab.mark('go');

  await expect.poll(async () => (await lab.status()).status).toBe('failed');
  expect([stateOf(run.child.pid!), lab.strays()]).toEqual(['T', []]);
  expect(lab.served().length).toBeLessThanOrEqual(5);

  process.kill(-run.child.pid!, 'SIGCONT');
  const { code, json } = await run.ended;
  expect([code, taskOf(json, 'a').error.code]).toEqual([1, 'budget']);
  expect(json.budget.over_tokens).toBeLessThanOrEqual(1050);
});

test.each(sampled(['SIGINT', 'SIGHUP', 'SIGTERM', 'SIGKILL'] as const, 0, 3))(
  '%s to the job of `run` interrupts the run and ends all its processes',
  async (signal) => {
    await using lab = await openLab();
    const run = lab.start(['run', lab.plan([slow('a')]), '--json'], { isJob: true });
    await lab.awaitMark('a');
    process.kill(-run.child.pid!, signal);
    const { code } = await run.ended;
    if (signal !== 'SIGKILL') expect([code, lab.strays(), lab.owners()]).toEqual([130, [], []]);
    await expect.poll(() => [lab.strays(), lab.owners()]).toEqual([[], []]);
    await lab.interrupted();
    expect((await lab.fanfold('diff', 'last', 'a')).stdout).toContain('+++ b/a.txt');
  },
);

test('--detach returns while the run goes on, and watch follows it as run would, or leaves it alone', async () => {
  await using lab = await openLab();
  const detached = await lab.run([slow('a'), sh('b', 'false', { depends_on: 'a' })], '--detach');
  expect([detached.code, detached.json.status]).toEqual([0, 'running']);
  await lab.awaitMark('a');

  for (const signal of ['SIGINT', 'SIGKILL'] as const) {
    const left = lab.start(['watch', 'last'], { isJob: true });
    await expect.poll(left.stderr).toContain('a: running');
    process.kill(-left.child.pid!, signal);
    await left.ended;
    expect((await lab.status()).status).toBe('running');
  }

  const watching = lab.start(['watch', 'last', '--json']);
  await expect.poll(watching.stderr).toContain('a: running');
  lab.mark('go');
  const { code, json } = await watching.ended;
  expect([code, statusesOf(json)]).toEqual([1, { a: 'done', b: 'failed' }]);
  expect(json).toEqual(await lab.status());
  expect(await lab.fanfold('watch', 'last', '--json')).toMatchObject({ code: 1, json });
  expect(lab.launches()).toEqual(['a', 'b']);

  const resumed = await lab.resume('--detach');
  expect([resumed.code, (await lab.fanfold('watch', 'last')).code, lab.launches()]).toEqual([0, 1, ['a', 'b', 'b']]);
  await expect.poll(lab.owners).toEqual([]);
});

test('a start that is refused leaves no run and no owner, also with --detach', async () => {
  await using lab = await openLab();
  for (const flags of [[], ['--detach']]) {
    const { code, json } = await lab.run([sh('a', 'true', { depends_on: 'absent' })], ...flags);
    expect([code, json.error.code, lab.owners()]).toEqual([2, 'invalid_plan', []]);
  }
  expect((await lab.fanfold('runs', '--json')).json).toEqual([]);
});

test('watch shows what a detached script prints, with secrets masked', async () => {
  await using lab = await openLab();
  const script = lab.write(
    'flow.mjs',
    `export default async (wf) => {
      console.log('Before, é', process.env.MY_API_KEY);
      await wf.code('SH await go', { agent: 'sh' });
      process.stdout.write('After');
    }`,
  );
  await lab.start(['run', script, '--detach'], { env: { MY_API_KEY: 'k3y-0f-th3-us3r' } }).ended;
  const watching = lab.start(['watch', 'last']);
  await expect.poll(watching.stderr).toContain('Before, é [MY_API_KEY masked]\n');
  lab.mark('go');
  expect(await watching.ended).toMatchObject({ code: 0, stderr: expect.stringContaining('\nAfter\n') });
});

async function interrupted(lab: Lab, plan: object, mark: string, signal: NodeJS.Signals = 'SIGKILL'): Promise<string> {
  const run = lab.startRun(plan);
  await lab.awaitMark(mark);
  run.child.kill(signal);
  await run.ended;
  return (await lab.interrupted()).run_id;
}

test('resume --all resumes each interrupted run of the repository, and no other', { tags: 'full' }, async () => {
  await using lab = await openLab();
  expect(await lab.fanfold('resume', '--all', '--json')).toMatchObject({ code: 0, json: [] });
  const ids = [await interrupted(lab, [slow('a')], 'a'), await interrupted(lab, [slow('b')], 'b', 'SIGINT')];
  await lab.run([sh('failed', 'false')]);
  lab.shell('git clone -q . ../other');
  const elsewhere = lab.start(['run', lab.plan([slow('c')])], { cwd: lab.path('other') });
  await lab.awaitMark('c');
  elsewhere.child.kill('SIGINT');
  await elsewhere.ended;

  lab.mark('go');
  const { code, json } = await lab.fanfold('resume', '--all', '--json');
  expect([code, json.map(({ run_id, status }: any) => [run_id, status])]).toEqual([
    0,
    ids.map((id) => [id, 'completed']),
  ]);
  expect(lab.launches().sort()).toEqual(['a', 'a', 'b', 'b', 'c', 'failed']);
  for (const args of [[], ['last', '--all']]) expect((await lab.fanfold('resume', ...args)).code).toBe(2);
});

test('resume --all goes on past a run that it cannot resume, and Ctrl-C interrupts all the others', async () => {
  await using lab = await openLab();
  const script = lab.write('flow.mjs', `export default (wf) => wf.code('SH mark s; await go', { agent: 'sh' })`);
  const lost = lab.start(['run', script]);
  await lab.awaitMark('s');
  lost.child.kill('SIGINT');
  await lost.ended;
  lab.shell('rm ../flow.mjs');
  for (const id of ['a', 'b']) await interrupted(lab, [slow(id)], id);

  const all = lab.start(['resume', '--all', '--json']);
  await expect.poll(() => lab.launches().length).toBe(5);
  await expect.poll(all.stderr).toContain('b: running');
  all.child.kill('SIGINT');
  const { code, json } = await all.ended;
  expect([code, lab.strays(), lab.owners()]).toEqual([130, [], []]);
  expect(json.map(({ status, error }: any) => [status, error?.code])).toEqual([
    ['interrupted', undefined],
    ['interrupted', undefined],
    ['interrupted', 'bad_input'],
  ]);
});

test.each(sampled(['SIGINT', 'SIGKILL'] as const, 1))(
  'after %s, a run still says what it was waiting for',
  async (signal) => {
    await using lab = await openLab();
    const quota = '[ -e "$LAB/marks/go" ] || { echo "Quota exceeded. Try again in 1 hour." >&2; exit 1; }';
    const run = lab.startRun([sh('a', quota), { id: 'gate', approval: 'Go on?' }]);
    await expect
      .poll(async () => taskOf((await lab.status()) ?? { tasks: [] }, 'a')?.waiting?.reason)
      .toBe('rate_limit');
    const { until } = taskOf(await lab.status(), 'a').waiting;
    run.child.kill(signal);
    await run.ended;

    // Reading a patch has the run recovered, which must not make it forget.
    for (const _ of ['before', 'after']) {
      const report = await lab.interrupted();
      expect([report.status, taskOf(report, 'gate').waiting.reason]).toEqual(['interrupted', 'approval']);
      expect(taskOf(report, 'a').waiting).toEqual({
        reason: 'rate_limit',
        until,
        message: expect.stringContaining('Quota exceeded'),
      });
      expect((await lab.fanfold('status', 'last')).stdout).toMatch(/until .*Quota exceeded/);
      await lab.fanfold('diff', 'last');
    }
    lab.mark('go');
    expect(taskOf((await lab.resume()).json, 'a')).not.toHaveProperty('waiting');
  },
);

test('an owner keeps the machine awake for as long as it lives, and logs what it did', async () => {
  await using lab = await openLab();
  const held = lab.path('awake');
  lab.write(
    'bin/systemd-inhibit',
    `#!/bin/sh\necho "$$ $1" > ${held}.new; mv ${held}.new ${held}; shift 3; exec "$@"`,
    0o755,
  );
  const env = { PATH: `${lab.path('bin')}:${lab.env.PATH}` };
  await lab.start(['run', lab.plan([slow('a')]), '--detach'], { env }).ended;
  await lab.awaitMark('a');
  await expect.poll(() => existsSync(held)).toBe(true);
  const [pid, what] = readFileSync(held, 'utf8').trim().split(' ');
  const isHeld = () => existsSync(`/proc/${pid}`) && stateOf(Number(pid)) !== 'Z';
  expect([what, isHeld()]).toEqual(['--what=sleep', true]);

  process.kill(lab.ownerPid()!, 'SIGKILL');
  await expect.poll(isHeld).toBe(false);
  await lab.resume('--detach');
  await lab.fanfold('stop', 'last');
  expect((await lab.fanfold('logs', 'last')).stdout).toMatch(
    /a: started.*ended without finishing.*command stop: accepted.*has ended: cancelled/s,
  );
});
