import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { jsonLines, recordsOf } from '../compaction/transcripts.ts';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';

test('a host is set up and removed from the Agents page, which shows what its hook detects', { tag: '@full' }, async ({
  launch,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const absent = { bin: scratch.path('absent') };
  writeFiles(scratch.dir, {
    'data/config.yaml': JSON.stringify({ agents: { coder: absent, reviewer: absent, planner: absent } }),
    'home/.codex/config.toml': 'model = \n',
    'chat.jsonl': jsonLines(recordsOf('claude', [{ tool: 'fanfold_decompose', args: { goal: 'Add auth flow' } }])),
  });
  const { page } = await launch({ folder: repo });
  await showView(page, 'Agents');
  await page.getByRole('button', { name: 'From a chat' }).click();
  const card = (name: string) => page.getByRole('region', { name, exact: true });
  await expect(card('Codex')).toContainText('config.toml is not valid TOML (line 1');
  await expect(card('Latest detections')).toContainText('None yet');

  await card('Claude Code').getByRole('button', { name: 'Install' }).press('Enter');
  await expect(card('Claude Code').getByRole('button', { name: 'Remove' })).toBeFocused();
  await expect(card('Claude Code')).toContainText('Restart Claude Code');
  const settings = scratch.path('home/.claude/settings.json');
  const { command } = JSON.parse(readFileSync(settings, 'utf8')).hooks.SessionStart[0].hooks[0];
  const input = JSON.stringify({ transcript_path: scratch.path('chat.jsonl'), cwd: repo });
  expect(execFileSync('/bin/sh', ['-c', command], { input, env: {} }).toString()).toContain('Goal: Add auth flow');
  await page.evaluate(() => window.dispatchEvent(new Event('focus')));
  await expect(card('Latest detections')).toContainText(/confidence: high.*Claude Code.*called fanfold_decompose/);
  await expectAccessible(page);

  await page.keyboard.press('Enter');
  await expect(card('Claude Code')).toContainText('Not installed');
  expect(existsSync(settings)).toBe(false);
  await page.getByRole('button', { name: 'This project' }).click();
  await card('Codex').getByRole('button', { name: 'Install' }).click();
  await expect(card('Codex')).toContainText('Trust this project in Codex');
  expect(existsSync(`${repo}/.codex/hooks.json`)).toBe(true);
});
