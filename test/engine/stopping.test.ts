import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

test('stop from another terminal ends an agent that ignores SIGTERM and its detached child, then says cancelled', async () => {
  await using lab = await openLab();
  const loop = 'while :; do echo tick >> "$LAB/ticks"; sleep 0.05; done';
  const run = lab.startRun([
    sh('stubborn', `trap "" TERM; echo partial > p.txt; setsid sh -c ': > "$LAB/marks/started"; ${loop}' & ${loop}`),
    sh('next', 'true', { depends_on: 'stubborn' }),
  ]);
  await lab.awaitMark('started');

  const { json } = await lab.fanfold('stop', 'last', '--json');
  expect(lab.strays()).toEqual([]);
  const ticks = lab.read('../ticks');
  expect([json.status, statusesOf(json)]).toEqual(['cancelled', { stubborn: 'cancelled', next: 'cancelled' }]);
  expect(lab.patchOf(json, 'stubborn')).toContain('+partial');
  expect(await run.ended).toMatchObject({ code: 1, json: { status: 'cancelled' } });
  await lab.status();
  expect(lab.read('../ticks')).toBe(ticks);
});

test('stopping one task skips its descendants and lets the other branches finish', async () => {
  await using lab = await openLab();
  const run = lab.startRun([
    sh('stopped', 'mark started; sleep 300'),
    sh('child', 'true', { depends_on: 'stopped' }),
    sh('other', 'await go'),
    sh('unwanted', 'true', { depends_on: 'other' }),
  ]);
  await lab.awaitMark('started');
  expect(taskOf((await lab.fanfold('stop', 'last', 'stopped', '--json')).json, 'stopped').status).toBe('cancelled');
  expect((await lab.fanfold('stop', 'last', 'unwanted', '--json')).json.status).toBe('running');
  lab.mark('go');
  expect(statusesOf((await run.ended).json)).toEqual({
    stopped: 'cancelled',
    child: 'skipped',
    other: 'done',
    unwanted: 'cancelled',
  });
});

test('a timeout ends the task and all that it started, and keeps its partial patch', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([sh('a', 'touch half; setsid sleep 300 & sleep 300', { timeout_s: 2 })]);
  expect(taskOf(json, 'a')).toMatchObject({ error: { code: 'timeout' }, receipt: { patch: { files: ['half'] } } });
  expect(lab.strays()).toEqual([]);
});

test.each(sampled(['claude', 'codex'], 0))(
  'Ctrl-C exits with 130, and resume continues the real %s on its partial work',
  async (agent) => {
    await using lab = await openLab({ real: true });
    const steps = [
      { run: 'echo early >> work.txt; sleep 300', input: agent === 'codex' ? { yield_time_ms: 300_000 } : {} },
      { run: 'echo late >> work.txt' },
      { say: 'Finished.' },
    ];
    const run = lab.start(['run', lab.plan([{ id: 'a', agent, prompt: script(steps) }]), '--json'], {
      node: process.env.FANFOLD_TEST_NODE,
    });
    const workSoFar = () =>
      lab.read(
        `../${lab
          .events()
          .find((e) => e.workspace)
          .workspace.slice(lab.path().length)}/work.txt`,
      );
    await expect.poll(() => lab.requests().length).toBe(1);
    await expect.poll(workSoFar).toBe('early\n');
    run.child.kill('SIGINT');
    const { code, json } = await run.ended;
    expect([code, json.status, lab.strays()]).toEqual([130, 'interrupted', []]);

    const resumed = (await lab.resume()).json;
    expect(taskOf(resumed, 'a').receipt).toMatchObject({
      text: 'Finished.',
      session_id: taskOf(json, 'a').receipt.session_id,
    });
    expect(lab.patchOf(resumed, 'a')).toMatch(/@@\n\+early\n\+late\n$/);
    expect([lab.requests().length, resumed.spend.input_tokens]).toEqual([3, 3000]);
  },
);

/** A Codex stand-in that hangs until the mark `go` exists, and notes how it was called. */
const resumable = (lab: any, onResume: string) => ({
  agents: {
    fake: {
      timeout_s: 2,
      bin: lab.write(
        'codex.sh',
        `#!/bin/sh
        case "$*" in *resume*) echo resumed >> "$LAB/calls"; ${onResume} ;; *) echo new >> "$LAB/calls" ;; esac
        echo '{"type":"thread.started","thread_id":"00000000-0000-7000-8000-000000000001"}'
        echo x >> work.txt
        [ -e "$LAB/marks/go" ] || sleep 300
        echo '{"type":"item.completed","item":{"id":"i","type":"agent_message","text":"ok"}}'
        echo '{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":0,"output_tokens":0}}'`,
        0o755,
      ),
    },
  },
  tasks: [{ id: 'a', agent: 'fake', prompt: 'Work.' }],
});
const LOST =
  'echo "Error: thread/resume: no rollout found for thread id 00000000-0000-7000-8000-000000000001" >&2; exit 1';

test.each([
  ['continues its session', [], ':', 'new\nresumed\n', 2],
  ['starts over with --fresh', ['--fresh'], ':', 'new\nnew\n', 1],
  ['goes on in a new session if the CLI has lost its own', [], LOST, 'new\nresumed\nnew\n', 2],
])('a task that timed out %s', async (_, flags, onResume, calls, lines) => {
  await using lab = await openLab();
  expect((await lab.run(resumable(lab, onResume))).json.warnings[0].error).toMatch(/^timeout/);
  lab.mark('go');
  const { json } = await lab.resume(...flags);
  expect([json.status, lab.read('../calls')]).toEqual(['completed', calls]);
  expect(lab.patchOf(json, 'a').match(/^\+x$/gm)).toHaveLength(lines);
});

test('a resume that is refused for want of a key does not cost the session', async () => {
  await using lab = await openLab();
  const refuse = `[ -e "$LAB/marks/go" ] || { echo '{"type":"turn.failed","error":{"message":"unexpected status 401"}}'; exit 1; }`;
  await lab.run(resumable(lab, refuse));
  expect((await lab.resume()).json.warnings[0].error).toMatch(/^auth/);
  lab.mark('go');
  const { json } = await lab.resume();
  expect(lab.read('../calls')).toBe('new\nresumed\nresumed\n');
  expect(lab.patchOf(json, 'a').match(/^\+x$/gm)).toHaveLength(2);
});

test('resume reads the values of env again, and says so if nothing sets them any more', async () => {
  await using lab = await openLab();
  const planWith = (TOKEN: string) =>
    JSON.stringify({
      args: { want: null },
      agents: { sh: { env: { TOKEN } } },
      tasks: [sh('a', '[ "$TOKEN" = {{args.want}} ]')],
    });
  await lab.fanfold('run', lab.write('plan.json', planWith('wrong')), '--arg', 'want=right');
  lab.write('plan.json', 'tasks: [');
  expect((await lab.resume()).json.error).toMatchObject({ code: 'refused', message: expect.stringContaining('TOKEN') });
  lab.write('plan.json', planWith('right'));
  expect((await lab.resume()).json.status).toBe('completed');
});

test('resume leaves an optional failure alone once a dependent has gone on without it', async () => {
  await using lab = await openLab();
  await lab.run([
    sh('maybe', 'false', { required: false }),
    sh('after', 'true', { depends_on: 'maybe' }),
    sh('flaky', '[ -e "$LAB/marks/go" ]'),
  ]);
  lab.mark('go');
  const { json } = await lab.resume();
  expect([json.status, statusesOf(json)]).toEqual(['completed', { maybe: 'failed', after: 'done', flaky: 'done' }]);
  expect(lab.launches().sort()).toEqual(['after', 'flaky', 'flaky', 'maybe']);
});

test('a run that is interrupted with only an optional task at work does not read completed', async () => {
  await using lab = await openLab();
  const run = lab.startRun([sh('optional', 'mark started; await go', { required: false })]);
  await lab.awaitMark('started');
  run.child.kill('SIGINT');
  expect(await run.ended).toMatchObject({ code: 130, json: { status: 'interrupted' } });
});

test('a message to one task of an interrupted run lets the others go on, but not one that a person stopped', async () => {
  await using lab = await openLab();
  const run = lab.startRun(['a', 'b', 'c'].map((id) => sh(id, `mark ${id}; await go`)));
  for (const id of ['a', 'b', 'c']) await lab.awaitMark(id);
  await lab.fanfold('stop', 'last', 'c');
  run.child.kill('SIGINT');
  await run.ended;
  lab.mark('go');
  const { json } = await lab.fanfold('revise', 'last', 'a', 'More.', '--json');
  expect(statusesOf(json)).toEqual({ a: 'done', b: 'done', c: 'cancelled' });
});

test('a message to a run that is stopping is refused, and does not set it going again', async () => {
  await using lab = await openLab();
  const run = lab.startRun([sh('done', 'true'), sh('slow', 'mark started; await go', { depends_on: 'done' })]);
  await lab.awaitMark('started');
  // With its supervisor suspended, the run cannot finish stopping.
  const supervisor = lab.supervisorPid()!;
  process.kill(supervisor, 'SIGSTOP');
  const stopped = lab.fanfold('stop', 'last');
  await expect.poll(() => lab.events().map(({ type }) => type)).toContain('run.stopping');
  const { json } = await lab.fanfold('revise', 'last', 'done', 'More.', '--json');
  process.kill(supervisor, 'SIGCONT');
  expect(json.error.message).toBe('The run is stopping.');
  await stopped;
  expect((await run.ended).json.status).toBe('cancelled');
  expect(lab.launches()).toEqual(['done', 'slow']);
});
