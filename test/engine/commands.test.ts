// Each command, sent to a run that is live, to one that has ended, and to one whose owner was killed.

import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { type Lab, openLab, sh, statusesOf, taskOf } from '../support/lab.ts';

const entry = fileURLToPath(new URL('../support/send.ts', import.meta.url));

const TASKS = [
  sh('flaky', '[ -e "$LAB/marks/mended" ]'),
  sh('after', 'true', { depends_on: 'flaky' }),
  sh('written', 'echo one > written.txt'),
  { id: 'gate', approval: 'Go on?' },
  sh('best', 'echo $FANFOLD_SLOT > best.txt', { best_of: 2, judge: 'me' }),
  sh('dear', 'true', { reserve_tokens: 500_000 }),
  // It keeps the run live.
  sh('busy', 'await go'),
];
const AT_REST = {
  flaky: 'failed',
  after: 'skipped',
  written: 'done',
  gate: 'waiting',
  best: 'waiting',
  dear: 'failed',
};

type State = 'live' | 'ended' | 'crashed';

async function openRun(lab: Lab, state: State) {
  if (state === 'ended') lab.mark('go');
  const started = await lab.run({ concurrency: 8, budget: { max_tokens: 100_000 }, tasks: TASKS }, '--detach');
  const runId = started.json.run_id;
  await expect.poll(async () => statusesOf(await lab.status())).toMatchObject(AT_REST);
  await expect.poll(lab.launches).toContain('busy');
  if (state === 'crashed') process.kill(lab.ownerPid()!, 'SIGKILL');
  if (state !== 'live') await expect.poll(lab.owners).toEqual([]);
  return {
    runId,
    send: async (command: object) => (await lab.start([runId, JSON.stringify(command)], { entry }).ended).json,
    async finish() {
      lab.mark('go');
      return (await lab.fanfold('watch', runId, '--json')).json;
    },
  };
}

describe.each<State>(sampled(['live', 'ended', 'crashed'], 0, 2))('to a run that is %s', (state) => {
  const settled = (lab: Lab, statuses: object) =>
    expect.poll(async () => statusesOf(await lab.status())).toMatchObject(statuses);
  /** Where the run had no owner, the command gave it one, which must be gone before the next command finds the same. */
  const atRest = (lab: Lab) => (state === 'live' ? undefined : expect.poll(lab.owners).toEqual([]));

  test('retry, approve, choose and revise are each carried out once', async () => {
    await using lab = await openLab();
    const { runId, send, finish } = await openRun(lab, state);
    if (state !== 'live') lab.mark('go');
    const receipt = { runId, hasStarted: state !== 'live' };
    lab.mark('mended');

    const message = { id: 'm', text: 'More.\nSH echo two >> written.txt' };
    expect(await send({ type: 'choose', taskId: 'best', candidate: 2 })).toEqual(receipt);
    await atRest(lab);
    expect(await send({ type: 'revise', taskId: 'written', message })).toEqual(receipt);
    await atRest(lab);
    expect(await send({ type: 'retry', taskId: 'flaky' })).toEqual(receipt);
    await settled(lab, { after: 'done' });
    await atRest(lab);
    expect(await send({ type: 'approve', taskId: 'gate', approved: true })).toEqual(receipt);

    const report = await finish();
    expect(statusesOf(report)).toMatchObject({
      flaky: 'done',
      after: 'done',
      written: 'done',
      gate: 'done',
      best: 'done',
      busy: 'done',
    });
    expect(taskOf(report, 'best').choice).toEqual({ candidate: 2, by: 'person' });
    expect(lab.promptOf('written')).toContain('More.');
    const count = (id: string) => lab.launches().filter((each) => each === id).length;
    expect(['flaky', 'after', 'written', 'best'].map(count)).toEqual([2, 1, 2, 2]);
  });

  test('a command that cannot be carried out gets the reason, and changes nothing', async () => {
    await using lab = await openLab();
    const { send } = await openRun(lab, state);
    const refusals: [object, string][] = [
      [{ type: 'stop', taskId: 'absent' }, 'has no task "absent"'],
      [{ type: 'retry', taskId: 'written' }, 'Only a task that failed or was stopped'],
      [{ type: 'approve', taskId: 'written', approved: true }, 'is not an approval'],
      [{ type: 'approve', taskId: 'gate', approved: true, askedAt: 1 }, 'has asked anew'],
      [{ type: 'choose', taskId: 'best', candidate: 3 }, 'has no candidate 3'],
      [{ type: 'revise', taskId: 'gate', message: { id: 'm', text: 'Hi.' } }, 'is an approval'],
      [{ type: 'raise', budget: { max_tokens: 5 } }, 'is already 100,000'],
    ];
    for (const [command, reason] of refusals) expect((await send(command)).problem.message).toContain(reason);
    expect(await lab.status()).toMatchObject({ budget: { max_tokens: 100_000 } });
    expect(statusesOf(await lab.status())).toMatchObject(AT_REST);
  });

  test('raise, the record of an apply and of its undo, and stop start no owner that stays', async () => {
    await using lab = await openLab();
    const { runId, send } = await openRun(lab, state);
    const unapplied = async () => (await lab.fanfold('runs', '--json')).json[0].unapplied;

    expect((await lab.fanfold('apply', runId, 'written')).code).toBe(0);
    expect(await unapplied()).toBe(0);
    expect((await lab.fanfold('undo')).code).toBe(0);
    expect(await unapplied()).toBe(1);

    expect(await send({ type: 'raise', budget: { max_tokens: 900_000 } })).toEqual({ runId, hasStarted: false });
    expect((await lab.status()).budget.max_tokens).toBe(900_000);
    await settled(lab, { dear: state === 'live' ? 'done' : 'failed' });

    await send({ type: 'stop', taskId: 'gate' });
    expect(statusesOf(await lab.status())).toMatchObject({ gate: 'cancelled', best: 'waiting' });
    expect(await send({ type: 'stop' })).toEqual({ runId, hasStarted: false });
    expect(await lab.status()).toMatchObject({ status: 'cancelled' });
    expect(lab.strays()).toEqual([]);
    await expect.poll(lab.owners).toEqual([]);
  });
});

test('a command that its owner dies without answering is carried out by the next', async () => {
  await using lab = await openLab();
  const { runId, send } = await openRun(lab, 'live');
  const owner = lab.ownerPid()!;
  process.kill(owner, 'SIGSTOP');
  const sending = send({ type: 'choose', taskId: 'best', candidate: 1 });
  await expect.poll(() => lab.query('SELECT count(*) FROM commands')).toEqual([1]);
  lab.mark('go');
  process.kill(owner, 'SIGKILL');
  expect(await sending).toEqual({ runId, hasStarted: true });
  expect(taskOf((await lab.fanfold('watch', runId, '--json')).json, 'best').status).toBe('done');
  expect(lab.query('SELECT count(*) FROM commands')).toEqual([0]);
});

test('an apply does not wait for ever for a suspended owner, and is on record once, when that goes on', {
  tags: 'full',
}, async () => {
  await using lab = await openLab();
  const { runId, finish } = await openRun(lab, 'live');
  const owner = lab.ownerPid()!;
  process.kill(owner, 'SIGSTOP');
  expect((await lab.fanfold('apply', runId, 'written')).code).toBe(0);
  expect(lab.read('written.txt')).toBe('one\n');
  expect((await lab.fanfold('undo', '--json')).json.error.message).toContain('does not answer');

  process.kill(owner, 'SIGCONT');
  await finish();
  expect((await lab.fanfold('undo')).code).toBe(0);
  expect(lab.events().flatMap(({ type }) => (/applied|undone/.test(type) ? type : []))).toEqual([
    'run.applied',
    'run.undone',
  ]);
});

test('choosing the first winner again makes what built on it fresh again', async () => {
  await using lab = await openLab();
  await lab.run([
    sh('best', 'mktemp -u > best.txt', { best_of: 2, judge: 'me' }),
    sh('next', 'cp best.txt next.txt', { depends_on: 'best' }),
    sh('last', 'cp next.txt last.txt', { depends_on: 'next' }),
  ]);
  const staleAfter = async (candidate: string) =>
    (await lab.fanfold('choose', 'last', 'best', candidate, '--json')).json.tasks.flatMap((task: any) =>
      task.stale ? task.id : [],
    );
  expect([await staleAfter('1'), await staleAfter('2'), await staleAfter('1')]).toEqual([[], ['next', 'last'], []]);
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.read('last.txt')).toBe(lab.read('best.txt'));
});
