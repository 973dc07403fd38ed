import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { test as base, expect } from 'vitest';
import { configPath, loadAgents } from '../../src/main/project/agents/config.ts';
import { editAgent, saveAgent } from '../../src/main/project/agents/edit-agent.ts';
import { agentHealth } from '../../src/main/project/agents/health.ts';
import { listAgents } from '../../src/main/project/agents/list-agents.ts';
import { findPlanner } from '../../src/main/project/planner/find-planner.ts';
import { keepUnsaved } from '../../src/main/project/plans/editor-state.ts';
import { removePlan, renamePlan } from '../../src/main/project/plans/move-plan.ts';
import { loadPlanText } from '../../src/main/project/plans/plan-file.ts';
import { listPlans, readStoredPlan } from '../../src/main/project/plans/plan-storage.ts';
import { renameAgent } from '../../src/main/project/plans/rename-agent.ts';
import { changesOf, NO_EDITS, withHarness } from '../../src/renderer/agents/form.ts';
import { soundAgents } from '../../src/shared/agents/faults.ts';
import { openLab } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

function configIn(scratch: ReturnType<typeof makeScratch>) {
  const [home, top] = [scratch.path('data'), scratch.path('repo')];
  writeFiles(scratch.dir, { 'data/.keep': '', 'repo/.keep': '' });
  return {
    home,
    top,
    project: { top, folder: top } as any,
    path: scratch.path,
    write: (path: string, text: string) => writeFiles(scratch.dir, { [path]: text }),
    read: (path: string) => readFileSync(scratch.path(path), 'utf8'),
    edit: (name: string, keys: any, env = {}, scope: 'user' | 'project' = 'project') =>
      editAgent(home, top, scope, name, keys && { keys, env }),
  };
}

const test = base.extend<{ config: ReturnType<typeof configIn> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  config: async ({}, use) => {
    const scratch = makeScratch('config');
    await use(configIn(scratch));
    scratch.remove();
  },
});

const COMMENTED = `\uFEFF# Shared by the team.
deploy: { region: 'eu',   retries: 007 } # another tool's
agents:
  coder:
    harness: codex # not claude
    model: 4.10
    env:
      TOKEN: hunter2 # rotate it
      PIN: 007
  # Reads only.
  reviewer: { harness: claude }
lint: [a,b]
`.replaceAll('\n', '\r\n');

test('an edit changes only its own lines, and its reverse restores the bytes', async ({ config }) => {
  config.write('repo/.flow.yml', COMMENTED);
  await config.edit('coder', { model: 'mini', network: true }, { TOKEN: 'new: one' });
  await config.edit('local', { harness: 'generic', cmd_template: ['my-agent', '{prompt}'] });
  expect(config.read('repo/.flow.yml')).toBe(
    COMMENTED.replace('4.10', 'mini')
      .replace('hunter2', '"new: one"')
      .replace('PIN: 007\r\n', '$&    network: true\r\n')
      .replace('lint:', '  local:\r\n    harness: generic\r\n    cmd_template: [my-agent, "{prompt}"]\r\n$&'),
  );
  await config.edit('local', null);
  await config.edit('coder', { network: null }, { TOKEN: 'hunter2' });
  expect(config.read('repo/.flow.yml')).toBe(COMMENTED.replace('4.10', 'mini'));
});

test('variables that come through an alias keep their spelling, and the anchor is left alone', async ({ config }) => {
  config.write('repo/.flow.yaml', 'agents:\n  coder:\n    env: &shared { PIN: 007 }\n  reviewer:\n    env: *shared\n');
  await config.edit('reviewer', {}, { MORE: 'x' });
  const { agents } = await loadAgents(config.home, config.top);
  expect(agents.map(({ env }) => env)).toEqual([{ PIN: '007' }, { PIN: '007', MORE: 'x' }, {}]);
});

test('the listing has names and spellings, and no value of a variable', async ({ config }) => {
  config.write('repo/.flow.yaml', COMMENTED);
  config.write(
    'data/config.yaml',
    'agents:\n  a: { harness: claude, envs: { K: hunter2 }, env: { K=hunter2 } }\n  b: { env: hunter2 }\n',
  );
  const listing = await listAgents(config.home, config.top);
  expect(listing.files.project.agents[0]).toEqual({
    name: 'coder',
    keys: { harness: 'codex', model: '4.10' },
    env: ['TOKEN', 'PIN'],
    unknown: [],
  });
  expect(listing.files.user.agents[0]).toMatchObject({ env: ['K'], unknown: ['envs'] });
  expect(JSON.stringify(listing)).not.toContain('hunter2');
  for (const symbol of ['*', '!', '|']) {
    config.write('repo/.flow.yaml', `agents:\n  coder:\n    env:\n      TOKEN: ${symbol}hunter2\n`);
    const broken = await listAgents(config.home, config.top);
    expect(broken.files.project.isBroken).toBe(true);
    expect(JSON.stringify(broken)).not.toContain('hunter2');
  }
});

test('a new config of the user is private, JSON stays JSON, and the last agent can go', async ({ config }) => {
  await config.edit('coder', { model: 'mini' }, {}, 'user');
  expect(config.read('data/config.yaml')).toBe('agents:\n  coder:\n    model: mini\n');
  expect(statSync(config.path('data/config.yaml')).mode & 0o777).toBe(0o600);
  await config.edit('coder', null, {}, 'user');
  expect(config.read('data/config.yaml')).toBe('agents:\n');
  config.write('repo/.flow.json', '');
  await config.edit('coder', { max_parallel: 2 });
  expect(JSON.parse(config.read('repo/.flow.json'))).toEqual({ agents: { coder: { max_parallel: 2 } } });
});

test('a broken file, a new error and a link out of the repository are refused, with nothing written', async ({
  config,
}) => {
  for (const broken of ['agents: [', 'agents: [a]', '- a', 'agents: { a: 1, a: 2 }', 'a\0b']) {
    config.write('repo/.flow.yml', broken);
    await expect(config.edit('coder', { model: 'x' })).rejects.toThrow('will not write to it');
    expect(config.read('repo/.flow.yml')).toBe(broken);
  }
  const faulty = 'agents:\n  mine: { timeout_s: soon, max_parallel: 0 }\n';
  config.write('repo/.flow.yml', faulty);
  await config.edit('mine', { harness: 'claude' }, {}, 'user');
  await expect(config.edit('mine', { sandbox: 'read-only' })).rejects.toThrow('a setting of the codex harness');
  await expect(config.edit('mine', null, {}, 'user')).rejects.toThrow('.flow.yml: The agent "mine" has no `harness`');
  await config.edit('mine', { timeout_s: 60 });
  expect(config.read('repo/.flow.yml')).toBe(faulty.replace('soon', '60'));

  config.write('other.yaml', 'theirs: 1\n');
  symlinkSync(config.path('other.yaml'), config.path('repo/.flow.yaml'));
  await expect(config.edit('coder', { model: 'x' })).rejects.toThrow('leads out of the working tree');
  expect(config.read('other.yaml')).toBe('theirs: 1\n');
});

const MINE = 'agents:\n  mine: { harness: generic, cmd_template: [cat] }\n';

test('a variable of a project’s agent is kept for that project, outside it, unless it is to be shared', async ({
  config,
}) => {
  const { home, top } = config;
  const envOf = async (repo: string) => (await loadAgents(home, repo)).agents.find(({ name }) => name === 'mine')?.env;
  config.write('repo/.flow.yaml', MINE);
  await saveAgent(home, top, 'local', 'mine', { keys: {}, env: { A: 'hunter2' } });
  await saveAgent(home, top, 'project', 'mine', { keys: {}, env: { B: 'hunter3' } });
  expect([config.read('repo/.flow.yaml'), await envOf(top)]).toEqual([MINE, { A: 'hunter2', B: 'hunter3' }]);
  expect(configPath(home, top, 'local').startsWith(home)).toBe(true);
  expect(statSync(configPath(home, top, 'local')).mode & 0o777).toBe(0o600);
  expect(JSON.stringify(await listAgents(home, top))).not.toContain('hunter');

  config.write('other/.flow.yaml', MINE);
  expect([await envOf(config.path('other')), (await loadAgents(home, undefined)).problems]).toEqual([{}, []]);

  await saveAgent(home, top, 'project', 'mine', { keys: {}, env: { A: null, B: 'open' }, sharesEnv: true });
  expect(await envOf(top)).toEqual({ B: 'open' });
  expect(config.read('repo/.flow.yaml')).toContain('B: open');

  // As on a branch that does not have the agent.
  await saveAgent(home, top, 'local', 'mine', { keys: {}, env: { A: 'hunter2' } });
  config.write('repo/.flow.yaml', '');
  expect((await loadAgents(home, top)).problems).toEqual([]);
});

test('an edit of an anchored agent names the agents that it reaches', async ({ config }) => {
  const text = 'agents:\n  a: &base\n    harness: claude\n  b:\n    <<: *base\n';
  config.write('repo/.flow.yaml', text);
  expect(await config.edit('a', { model: 'mini' })).toEqual(['b']);
  expect(config.read('repo/.flow.yaml')).toBe(text.replace('claude\n', '$&    model: mini\n'));
});

test('a broken agent blocks only what uses it', async ({ config }) => {
  const { home, top } = config;
  config.write(
    'data/config.yaml',
    'agents:\n  lost: { env: { A: b } }\n  loose: { harness: codex, sandbox: readonly }\n  first: { harness: claude, fallback: lost }\n',
  );
  const runs = async (keys: string) =>
    (await loadPlanText(`tasks: [{ id: a, prompt: p, ${keys} }]`, 'p.yaml', { home, top })).plan !== undefined;
  expect(await runs('agent: coder')).toBe(true);
  for (const keys of [
    'agent: lost',
    'agent: loose',
    'agent: first',
    'review: { agent: loose }',
    'best_of: [coder, lost]',
  ])
    expect(await runs(keys), keys).toBe(false);
  await findPlanner(home, top, 'planner');
  await expect(findPlanner(home, top, 'loose')).rejects.toThrow('`sandbox` must be');
  const { agents, problems } = await loadAgents(home, top);
  expect(soundAgents(agents, problems).map(({ name }) => name)).toEqual(['coder', 'reviewer', 'planner']);
});

test('a renamed agent is followed by unsaved plans, and cannot take a name that a plan declares', async ({
  config,
}) => {
  const { home, project } = config;
  const plan = 'tasks: [{ id: a, agent: mine, prompt: Go. }]\n';
  const edited = plan.replace('Go', 'Stop');
  config.write('repo/.flow.yaml', MINE);
  config.write('repo/.fanfold/old.yaml', plan);
  keepUnsaved(home, project, '.fanfold/old.yaml', { saved: plan, text: edited });
  keepUnsaved(home, project, '.fanfold/new.yaml', {
    saved: null,
    text: `agents: { own: { harness: codex } }\n${plan}`,
  });
  await expect(renameAgent(home, project, 'mine', 'own')).rejects.toThrow('new.yaml has an agent of its own');
  expect(config.read('repo/.flow.yaml')).toBe(MINE);

  expect(await renameAgent(home, project, 'mine', 'ours')).toEqual({
    changed: ['.fanfold/new.yaml', '.fanfold/old.yaml'],
    left: [],
  });
  const [saved, text] = [plan, edited].map((each) => each.replace('mine', 'ours'));
  expect(await readStoredPlan(home, project, '.fanfold/old.yaml')).toEqual({ text: saved, unsaved: { saved, text } });
  expect((await readStoredPlan(home, project, '.fanfold/new.yaml')).unsaved?.text).toContain('agent: ours');
  expect(existsSync(config.path('repo/.fanfold/new.yaml'))).toBe(false);
});

test('a plan is renamed or deleted with its unsaved changes, and no other file is touched', async ({ config }) => {
  const { home, project } = config;
  config.write('repo/.fanfold/a.yaml', 'name: A');
  config.write('repo/.fanfold/b.yaml', 'name: B');
  symlinkSync('b.yaml', config.path('repo/.fanfold/link.yaml'));
  keepUnsaved(home, project, '.fanfold/a.yaml', { saved: 'name: A', text: 'name: Mine' });
  await expect(renamePlan(home, project, '.fanfold/a.yaml', 'b')).rejects.toThrow('already');
  await expect(renamePlan(home, project, '.fanfold/a.yaml', '../c')).rejects.toThrow('Use only');
  await expect(removePlan(home, project, '../data/config.yaml')).rejects.toThrow('inside');
  await renamePlan(home, project, '.fanfold/a.yaml', 'c');
  await removePlan(home, project, '.fanfold/link.yaml');
  const b = { file: '.fanfold/b.yaml', name: 'B', unsaved: false };
  expect(await listPlans(home, project)).toEqual([b, { file: '.fanfold/c.yaml', name: 'Mine', unsaved: true }]);
  await removePlan(home, project, '.fanfold/c.yaml');
  expect(await listPlans(home, project)).toEqual([b]);
});

test('a command in the repository is found there, and is not run unasked', async ({ config }) => {
  const { home, top } = config;
  config.write('repo/tools/ag.sh', '#!/bin/sh\n');
  chmodSync(config.path('repo/tools/ag.sh'), 0o755);
  const agent = (harness: string, program: string) => ({ harness, cmd_template: [program] });
  const agents = {
    a: agent('generic', './tools/ag.sh'),
    b: agent('generic', './tools/no.sh'),
    c: agent('acp', 'tools/ag.sh'),
  };
  config.write('data/config.yaml', JSON.stringify({ agents }));
  const reports = await Promise.all(Object.keys(agents).map((name) => agentHealth(home, top, name)));
  expect(reports.map(({ status }) => status)).toEqual(['ready', 'faulty', 'held']);
});

test('a change of harness clears the other CLI’s settings, and a change back restores them', () => {
  const declared = {
    name: 'a',
    keys: { model: 'gpt', args: ['-x'], network: true, timeout_s: 5 },
    env: [],
    unknown: [],
  };
  const typed = { ...NO_EDITS, texts: { bin: '/mine' } };
  const moved = withHarness(typed, declared, { from: 'codex', to: 'claude', isReadOnly: false });
  expect(changesOf(declared, moved).keys).toEqual({ model: null, args: null, network: null });
  const back = withHarness(moved, declared, { from: 'claude', to: 'codex', isReadOnly: false });
  expect(changesOf(declared, back).keys).toEqual({ bin: '/mine' });
});

base('a script runs without a broken agent, and cannot call it', async () => {
  await using lab = await openLab();
  writeFiles(lab.repo, {
    '.flow.yaml': 'agents: { loose: { harness: generic, cmd_template: [cat], timeout_s: soon } }',
  });
  const run = (agent: string) =>
    lab.fanfold(
      'run',
      lab.write('flow.mjs', `export default (wf) => wf.code('SH true', { agent: '${agent}' })`),
      '--json',
    );
  expect((await run('sh')).json.status).toBe('completed');
  const refused = await run('loose');
  expect(refused.json.status).toBe('failed');
  expect(refused.stdout).toContain('`timeout_s` must be');
});
