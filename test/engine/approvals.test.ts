import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { type Lab, openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { launcher } from '../support/launcher.ts';

const gated = [
  sh('write', 'echo one > a.txt; printf schema'),
  { id: 'gate', approval: 'Keep the {{write.text}}?', depends_on: 'write' },
  sh('ship', 'mark ship; cat a.txt', { depends_on: 'gate' }),
];
const asked = (lab: Lab) =>
  expect.poll(() => lab.launches().length > 0 && lab.events().some(({ type }) => type === 'task.waiting')).toBe(true);

test('other branches go on, a live owner takes the answer, and code flows through the approval', async () => {
  await using lab = await openLab();
  const running = lab.startRun({ concurrency: 2, tasks: [...gated, sh('other', 'await ship')] });
  await asked(lab);
  const waiting = await lab.status();
  expect(statusesOf(waiting)).toEqual({ write: 'done', gate: 'waiting', ship: 'pending', other: 'running' });
  expect(taskOf(waiting, 'gate').waiting).toEqual({ reason: 'approval', message: 'Keep the schema?' });
  expect((await lab.fanfold('approve', 'last', 'ship')).stderr).toContain('ship is not an approval');
  expect((await lab.fanfold('approve', 'last')).code).toBe(0);
  const { code, json, stderr } = await running.ended;
  expect([code, taskOf(json, 'ship').receipt.text.trim()]).toEqual([0, 'one']);
  expect(stderr).toContain('Keep the schema?');
  expect(await lab.fanfold('approve', 'last', 'gate')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already'),
  });
});

test('an approval outlasts a kill, and its answer goes on with what was cut short', async () => {
  await using lab = await openLab();
  const running = lab.startRun([...gated, sh('other', 'mark other; await ship')]);
  await Promise.all([asked(lab), lab.awaitMark('other')]);
  running.child.kill('SIGKILL');
  await running.ended;
  const { code, json } = await lab.fanfold('approve', 'last', 'gate', '--json');
  expect([code, json.status]).toEqual([0, 'completed']);
  expect(lab.launches().sort()).toEqual(['other', 'other', 'ship', 'write']);
});

test('with nobody there the status is 3; a rejection skips the dependents, and a resume asks again', async () => {
  await using lab = await openLab();
  const first = await lab.fanfold('run', lab.plan([...gated, { id: 'second', approval: 'And this?' }]));
  expect(first.code).toBe(3);
  expect(first.stdout).toMatch(/gate asks: Keep the schema\?.*fanfold approve \w+ gate --reject/s);
  expect(await lab.fanfold('approve', 'last')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('gate, second'),
  });

  const { code, json } = await lab.fanfold('approve', 'last', 'gate', '--reject', '--json');
  expect([code, statusesOf(json)]).toEqual([1, { write: 'done', gate: 'failed', ship: 'skipped', second: 'waiting' }]);
  expect(json.warnings[0]).toEqual({ task: 'gate', error: expect.stringMatching(/^rejected: /) });
  const resumed = await lab.resume();
  expect([resumed.code, taskOf(resumed.json, 'gate').status]).toEqual([3, 'waiting']);

  // Two people answer at once, and only one process can own the run.
  await Promise.all(['gate', 'second'].map((id) => lab.fanfold('approve', 'last', id)));
  expect((await lab.status()).status).toBe('completed');
  expect(lab.launches()).toEqual(['write', 'ship']);
});

test('a person at the terminal is asked, until they or another process have answered', async () => {
  await using lab = await openLab();
  const plan = lab.plan([
    { id: 'first', approval: 'One?' },
    { id: 'second', approval: 'Two?', depends_on: 'first' },
  ]);
  const command = `'${process.execPath}' '${launcher}' run '${plan}'`;
  const terminal = spawn('script', ['-qec', command, '/dev/null'], {
    cwd: lab.repo,
    env: { ...lab.env, TERM: 'dumb' },
  });
  using _ended = { [Symbol.dispose]: () => void terminal.kill('SIGKILL') };
  const closed = once(terminal, 'close');
  let screen = '';
  terminal.stdout.on('data', (chunk) => (screen += chunk));
  await expect.poll(() => screen).toMatch(/first asks: One\?\s+.*Approve\?/);
  terminal.stdin.write('y\n');
  await expect.poll(() => screen).toMatch(/second asks: Two\?\s+.*Approve\?/);
  expect((await lab.fanfold('approve', 'last', '--json')).json.status).toBe('completed');
  await closed;
  expect(screen).toContain('Another process has taken the run');
});
