import { expect, test } from 'vitest';
import { openLab, sh, statusesOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';
import { connect } from './client.ts';

test('a chat edits a run at once, unless that brings in a command or gets round an approval', async () => {
  await using lab = await openLab();
  await using mcp = await connect(lab);
  const budget = { max_tokens: 100_000 };
  const [work, flaky] = [sh('work', 'echo w > w.txt'), sh('flaky', 'exit 1')];
  const gate = { id: 'gate', approval: 'Ship?', depends_on: ['work', 'flaky'] };
  const { run_id, file } = await mcp.call('start_run', {
    plan: { budget, tasks: [work, flaky, gate, sh('ship', 'true', { depends_on: ['gate'] })] },
  });
  await mcp.wait(run_id);
  await mcp.call('skip_task', { run_id, task: 'flaky' });
  expect(await mcp.refusal('skip_task', { run_id, task: 'gate' })).toContain('is an approval');
  const added = await mcp.call('add_task', { run_id, id: 'docs', prompt: 'SH true', agent: 'sh', after: ['work'] });
  expect(added.effects).toEqual(['Added: docs']);
  await expect.poll(async () => (await lab.status()).status).toBe('waiting');

  const held = await mcp.call('add_task', { run_id, run: 'touch $LAB/marks/ran' });
  expect(held.waiting_for_person[0]).toMatchObject({
    question: expect.stringContaining('brings in commands'),
    command: `fanfold approve ${run_id}`,
  });
  expect(await mcp.refusal('add_task', { run_id, prompt: 'More', agent: 'sh' })).toContain(
    'waits for a person already',
  );
  expect((await lab.fanfold('status', run_id)).stdout).toContain('touch $LAB/marks/ran');
  await lab.fanfold('approve', run_id, '--reject');

  writeFiles(lab.repo, {
    [file]: JSON.stringify({ budget, tasks: [work, flaky, sh('ship', 'true', { depends_on: ['work'] })] }),
  });
  expect((await mcp.call('update_run', { run_id })).waiting_for_person[0].question).toContain('removes an approval');
  expect(lab.launches().sort()).toEqual(['docs', 'flaky', 'work']);
  await lab.fanfold('approve', run_id);
  await mcp.wait(run_id);
  expect(statusesOf(await lab.status())).toEqual({
    work: 'done',
    flaky: 'skipped',
    gate: 'skipped',
    ship: 'done',
    docs: 'done',
  });
});
