import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';
import { fingerprint, makeRepo } from '../support/repo.ts';

const POINTS = ['reserved', 'spawned', 'mid-stream', 'answered', 'captured', 'committed'];
const steps = [
  { run: 'echo agent >> log.txt; setsid sleep 300 >/dev/null 2>&1 </dev/null &' },
  // A crash can come between a reply and its command, which a model would see and make up for.
  { run: 'grep -q agent log.txt || echo agent >> log.txt; echo again >> log.txt', delay: 1500 },
  { say: 'Done.' },
];
const planFor = (agent: string) => [
  sh('before', 'echo before >> log.txt'),
  { id: 'work', agent, depends_on: 'before', prompt: script(steps) },
  sh('after', 'echo after >> log.txt', { depends_on: 'work' }),
];

test.each(
  sampled(
    [
      ['claude', 'no point'],
      ...POINTS.map((point) => ['claude', point]),
      ['codex', 'no point'],
      ...['spawned', 'mid-stream', 'answered'].map((point) => ['codex', point]),
    ],
    1,
    3,
    4,
    5,
    9,
  ),
)('with the real %s, a SIGKILL at %s and a resume give the undisturbed result', async (agent, point) => {
  await using lab = await openLab({ real: true });
  const env = { FANFOLD_TEST_CRASH_AT: `${point}:work` };
  let { json, code, stderr } = await lab.start(['run', lab.plan(planFor(agent)), '--json'], { env }).ended;
  if (POINTS.includes(point)) {
    expect([code, json.status, stderr]).toEqual([
      130,
      'interrupted',
      expect.stringContaining('ended unexpectedly (SIGKILL)'),
    ]);
    await expect.poll(lab.strays).toEqual([]);
    await lab.interrupted();
    ({ json } = await lab.resume());
  }

  expect([json.status, taskOf(json, 'work').receipt.text]).toEqual(['completed', 'Done.']);
  expect(lab.strays()).toEqual([]);
  expect(lab.launches()).toEqual(['before', 'after']);
  await lab.fanfold('apply', 'last');
  const undisturbed = makeRepo(lab.path('expected'), {
    'README.md': '# Sample\n',
    'log.txt': 'before\nagent\nagain\nafter\n',
  });
  expect(fingerprint(lab.repo, { skip: ['.git'] })).toEqual(fingerprint(undisturbed, { skip: ['.git'] }));

  const { input_tokens } = taskOf(json, 'work').receipt.spend;
  if (point === 'spawned' || point === 'mid-stream') {
    // What the lost attempt spent is counted too.
    expect(input_tokens).toBeGreaterThanOrEqual(3000);
    if (point === 'mid-stream') expect(lab.served().filter(({ step }) => step.run === steps[0].run)).toHaveLength(1);
  } else {
    expect([lab.requests().length, input_tokens]).toEqual([steps.length, 3000]);
  }
});

test('after kill -9 of the owner, status says interrupted, a new run is not blocked, and resume works', async () => {
  await using lab = await openLab();
  const run = lab.startRun([
    sh('done', 'echo 1 >> a'),
    sh('slow', 'echo 1 >> b; mark started; await go', { depends_on: 'done' }),
  ]);
  await lab.awaitMark('started');
  const { run_id: id, status } = await lab.status();
  expect(status).toBe('running');
  const refused = await lab.resume();
  expect([refused.code, refused.json.error.message]).toEqual([1, `Run ${id} is still running.`]);

  run.child.kill('SIGKILL');
  await run.ended;
  expect(await lab.interrupted()).toMatchObject({ status: 'interrupted', budget: { reserved_tokens: 0 } });
  expect((await lab.run([sh('new', 'touch new')])).json.status).toBe('completed');
  expect((await lab.fanfold('diff', id, 'slow')).stdout).toContain('+++ b/b');

  // The run keeps its own base, whatever the folder holds by now.
  lab.write('repo/b', 'mine\n');
  lab.mark('go');
  const { json } = await lab.fanfold('resume', id, '--json');
  expect(json.status).toBe('completed');
  expect(lab.patchOf(json, 'slow')).toMatch(/@@ -0,0 \+1 @@\n\+1\n$/);
  expect(lab.launches()).toEqual(['done', 'slow', 'new', 'slow']);
});

test('stop works on a run whose owner and supervisor were both killed, and ends what they left', async () => {
  await using lab = await openLab();
  const run = lab.startRun([
    // Its parent is the fence.
    sh('slow', 'cut -d " " -f 4 /proc/$PPID/stat > "$LAB/supervisor"; mark started; sleep 300'),
    sh('next', 'true', { depends_on: 'slow' }),
  ]);
  await lab.awaitMark('started');
  const owner = lab.ownerPid()!;
  process.kill(owner, 'SIGSTOP');
  process.kill(Number(lab.read('../supervisor')), 'SIGKILL');
  process.kill(owner, 'SIGKILL');
  await run.ended;
  expect(lab.strays()).not.toEqual([]);

  const { code, json } = await lab.fanfold('stop', 'last', '--json');
  expect([code, json.status, statusesOf(json)]).toEqual([0, 'cancelled', { slow: 'cancelled', next: 'cancelled' }]);
  expect(lab.strays()).toEqual([]);
});

test('killing the launcher ends the engine and its agents too', async () => {
  await using lab = await openLab();
  const run = lab.start(['run', lab.plan([sh('a', 'mark started; sleep 300')])], {
    node: process.env.FANFOLD_TEST_NODE,
  });
  await lab.awaitMark('started');
  run.child.kill('SIGKILL');
  await run.ended;
  await expect.poll(() => [lab.strays(), lab.owners()]).toEqual([[], []]);
  await lab.interrupted();
});
