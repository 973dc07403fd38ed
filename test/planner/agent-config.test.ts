import { readFileSync, statSync, symlinkSync } from 'node:fs';
import { test as base, expect } from 'vitest';
import { loadAgents } from '../../src/main/project/agents/config.ts';
import { editAgent } from '../../src/main/project/agents/edit-agent.ts';
import { listAgents } from '../../src/main/project/agents/list-agents.ts';
import { writeFiles } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

function configIn(scratch: ReturnType<typeof makeScratch>) {
  const [home, top] = [scratch.path('data'), scratch.path('repo')];
  writeFiles(scratch.dir, { 'data/.keep': '', 'repo/.keep': '' });
  return {
    home,
    top,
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
