// The pinned hosts, set up by `fanfold hook install` alone, are compacted by the scripted model's usage.

import { execFile } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import type { Host } from '../../src/shared/compaction.ts';
import type { Scope } from '../../src/shared/scope.ts';
import { sampled } from '../support/depth.ts';
import { type Lab, openLab, sh } from '../support/lab.ts';
import { type Step, script } from '../support/real-agents.ts';

const HOSTS: Record<Host, { args: string[]; call: (tool: string) => Step }> = {
  claude: {
    args: ['-p', '--allowedTools', 'mcp__fanfold,Bash'],
    call: (tool) => ({ tool: `mcp__fanfold__${tool}` }),
  },
  codex: {
    args: [
      // The flag stands in for the person who trusts the hook.
      ...['exec', '--dangerously-bypass-hook-trust', '-c', 'model_auto_compact_token_limit=50000'],
      // Otherwise the first model call does not wait for a server that is slow to start.
      ...['-c', 'mcp_servers.fanfold.required=true', '-c', 'mcp_servers.fanfold.startup_timeout_sec=90', '-'],
    ],
    call: (tool) => ({ tool, namespace: 'mcp__fanfold' }),
  },
  opencode: { args: ['run'], call: (tool) => ({ tool: `fanfold_${tool}` }) },
};
// A real model takes its time, in which Claude Code writes the calls so far to its transcript.
const OVERFLOW = { delay: 300, usage: { input: 990_000 } };
const HEADING = '# Fanfold: work in flight';

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.values(value).flatMap(textsIn) : [];
}

/** The text of the summary request, and of the requests before and after it. */
async function chat(lab: Lab, host: Host, scope: Scope, steps: Step[]) {
  expect((await lab.fanfold('hook', 'install', '--for', host, '--scope', scope)).code).toBe(0);
  // What the hook and the server need must be in the settings.
  const { FANFOLD_HOME: _home, ELECTRON_RUN_AS_NODE: _asNode, ...env } = lab.env;
  if (scope === 'project') {
    appendFileSync(join(env.HOME, '.codex/config.toml'), `\n[projects."${lab.repo}"]\ntrust_level = "trusted"\n`);
  }
  const pinned = join(env.PATH.split(':')[0], host);
  const running = promisify(execFile)(pinned, HOSTS[host].args, { cwd: lab.repo, env });
  running.child.stdin!.end(script([...steps, { say: 'Done.' }]));
  await running;
  const requests = lab.requests();
  const summary = requests.findIndex(({ step }) => String(step.say).startsWith('<summary>'));
  expect(summary).toBeGreaterThan(0);
  const texts = requests.map(({ body }) => textsIn(body).join('\n'));
  return { before: texts.slice(0, summary).join('\n'), summary: texts[summary], after: texts[summary + 1] };
}

test.for(
  sampled(
    [
      ['claude', 'user'],
      ['codex', 'user'],
      ['codex', 'project'],
      ['opencode', 'user'],
    ] as const,
    0,
    2,
  ),
)('%s, set up for the %s, gets its goal back when it is compacted before any run exists', async ([host, scope]) => {
  await using lab = await openLab({ real: true });
  const { before, summary, after } = await chat(lab, host, scope, [
    { ...HOSTS[host].call('fanfold_decompose'), input: { goal: 'Add auth flow' } },
    { ...HOSTS[host].call('fanfold_list_runs'), ...OVERFLOW },
  ]);
  expect(before).toContain('Write a plan for the goal');
  expect(lab.events()).toEqual([]);
  // The prompt and the call name the goal too, but only the hook writes it under this heading.
  expect(before).not.toContain(HEADING);
  const brief = new RegExp(`${HEADING}\n.*\nGoal: Add auth flow\nNext step: You were planning`);
  expect((host === 'opencode' ? summary : after).match(brief)).not.toBeNull();
});

test('a run that Claude Code started, and that its summary never mentions, comes back with its running tasks', async () => {
  await using lab = await openLab({ real: true });
  const tasks = [sh('api', 'mark api; await go'), sh('docs', 'true', { depends_on: ['api'] })];
  const { after } = await chat(lab, 'claude', 'project', [
    {
      ...HOSTS.claude.call('fanfold_start_run'),
      input: { goal: 'Add auth flow', plan: { tasks }, max_tokens: 50_000 },
    },
    { run: `until [ -e ${lab.path('marks', 'api')} ]; do sleep 0.05; done`, ...OVERFLOW },
  ]).finally(() => lab.mark('go'));
  await expect.poll(() => lab.events().at(-1).type).toBe('run.ended');
  const { id } = lab.events()[0].info;
  const start = after.indexOf(HEADING);
  expect(after.slice(0, start)).not.toContain(id);
  expect(after.slice(start).split('\n').slice(2, 8)).toEqual([
    'Goal: Add auth flow',
    `Next step: Wait for run ${id} with fanfold_wait. Do not start it again, or do its tasks yourself.`,
    expect.stringMatching(`^Run ${id} "Add auth flow": running, 2 tasks. Budget left: .* of 50k tokens.$`),
    '- running: api (sh)',
    '- pending: docs (sh)',
    'Agents: sh',
  ]);
});
