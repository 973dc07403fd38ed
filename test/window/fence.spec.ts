import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { pane, runStatus, startPlan, transcript } from './support/run-view.ts';
import { writeProgram } from './support/scripted-agent.ts';

test('on a machine with no fence the window asks once, and then shows that there is none', { tag: '@full' }, async ({
  launch,
  scratch,
}) => {
  writeFileSync(scratch.path('bin', 'bwrap'), '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1\n', { mode: 0o755 });
  const bin = writeProgram(scratch, 'claude', "await emit({ type: 'result', subtype: 'success', result: 'Done.' });");
  mkdirSync(scratch.path('data'));
  const config = scratch.path('data', 'config.yaml');
  writeFileSync(config, `# Mine.\nagents:\n  coder: { harness: claude, bin: ${bin} }\n`);
  const folder = makeRepo(scratch.path('repo'), { '.fanfold/plan.yaml': 'tasks:\n  - { id: a, prompt: Go. }\n' });
  const { page } = await launch({ folder });
  const run = page.getByRole('button', { name: 'Run the plan', exact: true });

  await run.click();
  await expect(page.getByRole('dialog')).toContainText(/This machine has no fence.*No permissions.*AppArmor/s);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Cancel' }).click();
  expect(readFileSync(config, 'utf8')).not.toContain('fence');

  await run.click();
  await page.getByRole('button', { name: 'Allow and run' }).click();
  await expect(runStatus(page)).toHaveText('Completed');
  await expect(pane(page, 'a').getByText('no fence', { exact: true })).toBeVisible();
  expect(readFileSync(config, 'utf8')).toMatch(/^# Mine\.\n.*^fence: false$/ms);

  await showView(page, 'Plan');
  await run.click();
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Agents');
  await expect(page.getByLabel('Fence', { exact: true })).toContainText('Default: Off');
});

test('a task that lacked the network goes on with it at one click', async ({ open, scratch }) => {
  const bin = writeProgram(
    scratch,
    'codex',
    `const isOnline = process.argv.includes('sandbox_workspace_write.network_access=true');
    const command = { type: 'command_execution', command: 'npm install', aggregated_output: 'npm error EAI_AGAIN', status: 'failed' };
    await emit({ type: 'thread.started', thread_id: 'thread-1' });
    if (!isOnline) await emit({ type: 'item.completed', item: { id: 'item_0', ...command } });
    await emit({ type: 'item.completed', item: { id: 'item_1', type: 'agent_message', text: isOnline ? 'Installed.' : 'Offline.' } });
    await emit({ type: 'turn.completed', usage: { input_tokens: 10, cached_input_tokens: 0, output_tokens: 1 } });`,
  );
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  await startPlan(page, repo, { agents: { coder: { harness: 'codex', bin } }, tasks: [{ id: 'a', prompt: 'Go.' }] });
  await expect(runStatus(page)).toHaveText('Completed');

  const grant = page.getByRole('button', { name: 'Allow the network and go on' });
  await grant.click();
  await expect(transcript(page, 'a')).toContainText('Installed.');
  await expect(grant).toHaveCount(0);
});
