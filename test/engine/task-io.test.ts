// What goes into a task and comes out of it, through the whole engine.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

const transcriptOf = (report: any, id: string) =>
  readFileSync(
    join(report.run_dir, 'agents', `${taskOf(report, id).receipt.leaf_id.slice(0, 12)}.transcript.jsonl`),
    'utf8',
  );

test('a background child that holds stdout neither delays the answer nor survives', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([sh('a', 'sleep 300 & echo the whole answer')]);
  expect(taskOf(json, 'a')).toMatchObject({
    status: 'done',
    receipt: { text: expect.stringMatching(/^the whole answer\s*$/) },
  });
  expect(lab.strays()).toEqual([]);
});

test('agents and commands get the user’s environment and their own names, and nothing of Fanfold’s runtime', async () => {
  await using lab = await openLab();
  const plan = lab.plan([sh('agent', 'env'), { id: 'command', run: ['env'] }]);
  const env = { MINE: 'kept', GIT_DIR: '/nowhere', CLAUDECODE: '1' };
  // Through the launcher on the Node that runs npm, which adds a channel of its own on Node 20.
  const { json } = await lab.start(['run', plan, '--json'], { env, node: process.env.FANFOLD_TEST_NODE }).ended;

  for (const { id, receipt } of json.tasks) {
    const seen = Object.fromEntries(
      receipt.text
        .trim()
        .split('\n')
        .map((line: string) => line.split(/=(.*)/, 2)),
    );
    expect(seen).toMatchObject({ MINE: 'kept', FANFOLD_RUN: json.run_id, FANFOLD_TASK: id });
    const expected = [
      'MINE',
      'FANFOLD_RUN',
      'FANFOLD_TASK',
      'FANFOLD_SLOT',
      'FANFOLD_ATTEMPT',
      ...Object.keys(lab.env),
    ];
    const extra = Object.keys(seen).filter((name) => !expected.includes(name) && !['PWD', 'SHLVL', '_'].includes(name));
    expect(extra).toEqual([]);
    expect(seen).not.toHaveProperty('ELECTRON_RUN_AS_NODE');
  }
  expect(json.tasks).toHaveLength(2);
});

test('a CLI and its interpreter that only the interactive shell adds are found, by a run and by doctor', async () => {
  await using lab = await openLab();
  const tools = lab.path('tools');
  mkdirSync(tools);
  writeFileSync(join(tools, 'only-here-sh'), '#!/bin/sh\nexec /bin/sh "$@"\n', { mode: 0o755 });
  writeFileSync(join(tools, 'my-agent'), '#!/usr/bin/env only-here-sh\necho found\n', { mode: 0o755 });
  lab.write('user/.bashrc', `echo Welcome back!\nexport PATH="${tools}:$PATH"\n`);
  lab.write('user/.bash_profile', 'case $- in *i*) . ~/.bashrc ;; esac\n');
  lab.write('repo/.flow.yaml', 'agents: { mine: { harness: generic, cmd_template: [my-agent] } }');
  const options = { env: { PATH: '/usr/bin:/bin', SHELL: '/bin/bash' } };

  const run = await lab.start(['run', lab.plan([{ id: 'a', agent: 'mine', prompt: 'Hi' }]), '--json'], options).ended;
  expect(taskOf(run.json, 'a').receipt.text.trim()).toBe('found');
  lab.write(
    'data/config.yaml',
    JSON.stringify({
      agents: Object.fromEntries(['coder', 'reviewer', 'planner'].map((name) => [name, { bin: lab.path('absent') }])),
    }),
  );
  const doctor = await lab.start(['doctor', '--json'], options).ended;
  expect(doctor.json.checks).toContainEqual({
    name: 'agent mine',
    status: 'ok',
    message: expect.stringContaining(tools),
  });
});

test('a 300 KB prompt arrives whole at each harness, and an argument that cannot hold it suggests {prompt_file}', async () => {
  await using lab = await openLab({ real: true });
  const text = `BEGIN ${'long prompt '.repeat(25_000)}END`;
  const agents = {
    file: { harness: 'generic', cmd_template: ['wc', '-c', '{prompt_file}'] },
    argument: { harness: 'generic', cmd_template: ['echo', '{prompt}'] },
  };
  const tasks = ['claude', 'codex', 'sh', 'file', 'argument'].map((id) => ({ id, agent: id, prompt: text }));
  const { json } = await lab.run({ agents, tasks });

  const sent = lab.requests().filter(({ body }) => JSON.stringify(body).includes(text));
  expect(sent.map(({ path }) => path.split('/').at(-1)).sort()).toEqual(['messages', 'responses']);
  expect(lab.promptOf('sh')).toBe(text);
  expect(Number.parseInt(taskOf(json, 'file').receipt.text, 10)).toBe(text.length);
  expect(json.warnings).toEqual([{ task: 'argument', error: expect.stringContaining('{prompt_file}') }]);
});

test('text written one byte at a time is whole in the answer, the transcript and the logs', async () => {
  await using lab = await openLab();
  const text = 'né 東京 🙂';
  const bytes = [...Buffer.from(text)].map((byte) => byte.toString(8)).join(' ');
  const { json } = await lab.run([sh('a', `for byte in ${bytes}; do printf "\\\\$byte"; sleep 0.03; done`)]);
  expect(taskOf(json, 'a').receipt.text).toBe(text);
  expect(transcriptOf(json, 'a')).toContain(text);
  expect(transcriptOf(json, 'a')).not.toContain('\ufffd');
  expect((await lab.fanfold('logs', 'last', 'a')).stdout).toContain(`\n${text}\n`);
});

test('after a 20 MB event, a last event with no newline still gives the answer and the usage', async () => {
  await using lab = await openLab();
  const item = {
    id: 'big',
    type: 'command_execution',
    command: 'cat',
    aggregated_output: 'x'.repeat(20e6),
    exit_code: 0,
    status: 'completed',
  };
  const big = lab.write('big.jsonl', `${JSON.stringify({ type: 'item.completed', item })}\n`);
  const { json } = await lab.run([sh('a', `thread; cat ${big}; printf %s "$(answer Done 1234)"`, { agent: 'fake' })]);

  expect(taskOf(json, 'a')).toMatchObject({ status: 'done', receipt: { text: 'Done', spend: { input_tokens: 1234 } } });
  expect(transcriptOf(json, 'a')).toContain(item.aggregated_output);
  const logs = await lab.fanfold('logs', 'last', 'a');
  expect(logs.stdout).toMatch(/more characters[\s\S]*Done/);
  expect(logs.stdout.length).toBeLessThan(1e6);
});

test('the real CLIs edit their own clones side by side, with exact token counts', async () => {
  await using lab = await openLab({ real: true });
  const meet = (me: string, other: string) =>
    script([
      { run: `echo ${me} > ${me}.txt; touch "$TMPDIR/${me}"; until [ -e "$TMPDIR/${other}" ]; do sleep 0.05; done` },
      { say: `${me} is done`, usage: { input: 700, cacheRead: 3_000_000, output: 20 } },
    ]);
  const agents = { codex: { sandbox: 'danger-full-access', price: { input: 2, cached_input: 0.5, output: 10 } } };
  const { json } = await lab.run({
    agents,
    tasks: [
      { id: 'left', agent: 'claude', prompt: meet('left', 'right') },
      { id: 'right', agent: 'codex', prompt: meet('right', 'left') },
    ],
  });

  const tokens = { input_tokens: 3_001_700, cached_input_tokens: 3_000_000, output_tokens: 70 };
  for (const id of ['left', 'right']) {
    expect(taskOf(json, id).receipt).toMatchObject({
      text: `${id} is done`,
      session_id: expect.stringMatching(/^[\da-f-]{36}$/),
      patch: { files: [`${id}.txt`] },
      spend: tokens,
    });
  }
  expect(taskOf(json, 'right').receipt.spend.usd).toBeCloseTo((1700 * 2 + 3e6 * 0.5 + 70 * 10) / 1e6, 9);
  expect(taskOf(json, 'left').receipt.spend.usd).toBeGreaterThan(0);
  expect((await lab.fanfold('logs', 'last', 'right')).stdout.match(/^\$ echo right/gm)).toHaveLength(1);
  expect(json.spend).toMatchObject({ input_tokens: 6_003_400, output_tokens: 140 });
  expect(json.warnings).toEqual([{ task: 'right', error: expect.stringContaining('danger-full-access') }]);
});

test('the values of env reach the agent, and no file in the data folder', async () => {
  await using lab = await openLab();
  const { json, stdout, stderr } = await lab.run({
    agents: { sh: { env: { TOKEN: 'very-secret-value' } } },
    tasks: [sh('a', 'echo ${#TOKEN}')],
  });
  expect(taskOf(json, 'a').receipt.text.trim()).toBe('17');
  const files = readdirSync(lab.home, { recursive: true, encoding: 'utf8' }).map((name) => join(lab.home, name));
  const stored = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, 'latin1'));
  expect([...stored, stdout, stderr].join()).toContain('TOKEN');
  expect([...stored, stdout, stderr].join()).not.toContain('very-secret-value');
});

test('a transcript that cannot be written is a warning, not a failure', async () => {
  await using lab = await openLab();
  const block = 'rm -r "$FANFOLD_HOME/runs/$FANFOLD_RUN/agents"; touch "$FANFOLD_HOME/runs/$FANFOLD_RUN/agents"';
  const { json } = await lab.run({
    writable: [join(lab.home, 'runs')],
    tasks: [sh('blocks', block), sh('a', 'echo fine', { depends_on: 'blocks' })],
  });
  expect([json.status, taskOf(json, 'a').receipt.text.trim()]).toEqual(['completed', 'fine']);
  expect(json.warnings).toEqual([{ task: 'a', error: expect.stringContaining('transcript') }]);
});
