import { expect, test } from 'vitest';
import { describeAgent, isReadOnly } from '../../src/shared/agents/describe.ts';
import { readAgents, withoutEnvValues } from '../../src/shared/agents/layer.ts';
import { resolveAgents } from '../../src/shared/agents/resolve.ts';
import { reportTo } from '../../src/shared/yaml/fields.ts';
import { readSource } from '../../src/shared/yaml/source.ts';

function resolve(texts, installed = { codex: true, claude: true }) {
  const read = [];
  const layers = texts.map((text, i) => ({
    file: `f${i}`,
    agents: readAgents(readSource(text).root, reportTo(read, `f${i}`)),
  }));
  const { agents, problems } = resolveAgents(layers, installed);
  return {
    layers,
    agents: Object.fromEntries(agents.map((agent) => [agent.name, agent])),
    problems: [...read, ...problems],
  };
}

test.each([
  [true, true, 'codex · workspace-write', 'claude · read-only'],
  [true, false, 'codex · workspace-write', 'codex · read-only'],
  [false, true, 'claude · edits and runs', 'claude · read-only'],
  [false, false, 'codex · workspace-write', 'claude · read-only'],
])('the built-ins with codex %s and claude %s', (codex, claude, coder, reader) => {
  expect(Object.values(resolve([], { codex, claude }).agents).map(describeAgent)).toEqual([coder, reader, reader]);
});

test('later layers win key by key, and an empty string unsets', () => {
  const { agents, problems } = resolve([
    'coder: { model: m, bin: /x, reserve_tokens: 40k, env: { A: 1, B: 1.10 }, price: { input: 1, output: 2 } }',
    'coder: { model: "", network: true, env: { A: two } }',
  ]);
  expect(problems).toEqual([]);
  expect(agents.coder).toEqual({
    name: 'coder',
    harness: 'codex',
    bin: '/x',
    sandbox: 'workspace-write',
    network: true,
    reserve_tokens: 40000,
    timeout_s: 1800,
    env: { A: 'two', B: '1.10' },
    args: [],
    price: { input: 1, cached_input: 1, output: 2 },
  });
});

test('a change of harness keeps an agent read-only and drops what belonged to the other CLI', () => {
  const { agents, problems } = resolve([
    'reviewer: { model: sonnet, bin: /claude, system_prompt: s }',
    'reviewer: { harness: codex }',
  ]);
  expect(problems).toEqual([]);
  expect(agents.reviewer).toMatchObject({ sandbox: 'read-only', system_prompt: 's' });
  for (const key of ['model', 'bin', 'allowed_tools']) expect(agents.reviewer).not.toHaveProperty(key);
  const generic = resolve(['reviewer: { harness: generic, cmd_template: [x] }']);
  expect(isReadOnly(generic.agents.reviewer)).toBe(false);
  expect(generic.problems).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('no longer read-only') },
  ]);
});

test('settings written for the CLI that is not installed warn, and read-only still holds', () => {
  const { agents, problems } = resolve(['coder: { sandbox: read-only }'], { codex: false, claude: true });
  expect(describeAgent(agents.coder)).toBe('claude · read-only');
  expect(problems).toMatchObject([{ severity: 'warning' }]);
});

test.each([
  ['x:\n  harness: claude\n  sandbox: read-only', 3, 'setting of the codex harness'],
  ['x: { model: m }', 1, 'has no `harness`'],
  ['x: { harness: generic }', 1, 'has no `cmd_template`'],
  ['x: { harness: generic, cmd_template: "a b" }', 1, 'a list of arguments'],
  ['coder:\n  modle: m', 2, 'Unknown key "modle"'],
  ['coder: { price: { input: 1 } }', 1, 'needs `input` and `output`'],
])('%j is an error', (text, line, message) => {
  expect(resolve([text]).problems).toMatchObject([
    { severity: 'error', file: 'f0', line, message: expect.stringContaining(message) },
  ]);
});

test('values under env reach neither a problem nor the window', () => {
  const { layers, problems } = resolve(['coder: { env: [KEY=hidden] }', 'coder: { env: { A: hidden, B: [hidden] } }']);
  expect(problems).toHaveLength(2);
  expect(JSON.stringify([problems, layers.map(withoutEnvValues)])).not.toContain('hidden');
});
