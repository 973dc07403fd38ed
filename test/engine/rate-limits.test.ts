import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { openLab, sh, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

test('a spent quota holds that agent, with the reason and the time, while other agents go on', async () => {
  await using lab = await openLab();
  const quota = 'for n in 1 2 3 4; do mkdir "$LAB/call-$n" 2>/dev/null && { touch $FANFOLD_TASK; exit 0; }; done';
  const line = `[ -e "$LAB/marks/lifted" ] && exit 0; ${quota}; echo "Quota exceeded. Try again in 1 hour." >&2; exit 1`;
  const tasks = Array.from({ length: 50 }, (_, index) => sh(`t${index}`, line));
  const run = lab.startRun({
    concurrency: 4,
    tasks: [...tasks, sh('other', 'thread; answer ok 5; mark other', { agent: 'fake' })],
  });
  await lab.awaitMark('other');
  const count = (report: any, status: string) => report.tasks.filter((task: any) => task.status === status).length;
  await expect.poll(async () => count(await lab.status(), 'waiting')).toBe(46);
  await expect.poll(async () => count(await lab.status(), 'done')).toBe(5);

  const report = await lab.status();
  expect(report.status).toBe('running');
  const { waiting } = taskOf(report, 't49');
  expect(waiting).toMatchObject({ reason: 'rate_limit', message: expect.stringContaining('Quota exceeded') });
  const held = lab.events().find(({ type }) => type === 'agent.held');
  expect(Math.round((held.until - held.at) / 600_000)).toBe(6);
  // Four answered, and at most the four in flight learned of the limit.
  expect(lab.launches().filter((id) => id !== 'other').length).toBeLessThanOrEqual(8);

  await lab.fanfold('stop', 'last');
  expect((await run.ended).json.status).toBe('cancelled');
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toHaveLength(4);
});

test.each(
  sampled(
    [
      ['claude', 2],
      ['codex', 1],
    ],
    0,
  ),
)('the real %s waits out a rate limit and continues its session', async (agent, times) => {
  await using lab = await openLab({ real: true });
  const limit = { status: 429, times, error: { message: 'Rate limit reached. Please try again in 1s.' } };
  const steps = [{ run: 'echo once >> work.txt' }, limit, { say: 'Finished.' }];
  const { json } = await lab.run([{ id: 'a', agent, prompt: script(steps) }]);

  expect([json.status, taskOf(json, 'a').receipt.text]).toEqual(['completed', 'Finished.']);
  expect(lab.patchOf(json, 'a').match(/^\+once$/gm)).toHaveLength(1);
  expect(json.spend).toMatchObject({ input_tokens: 2000, output_tokens: 100 });
  const events = lab.events();
  const [held, again] = [
    events.find(({ type }) => type === 'agent.held'),
    events.findLast(({ type }) => type === 'attempt.reserved'),
  ];
  expect(again.at).toBeGreaterThanOrEqual(held.until);
  expect(again.sessionId).toBe(events.find(({ type }) => type === 'attempt.session').sessionId);
});

test('on_rate_limit: fail fails the task instead', async () => {
  await using lab = await openLab();
  const { json } = await lab.run({
    on_rate_limit: 'fail',
    tasks: [sh('a', 'echo "429 Too Many Requests: rate limit" >&2; exit 1')],
  });
  expect(json.warnings[0].error).toMatch(/^rate_limit.*429/s);
});
