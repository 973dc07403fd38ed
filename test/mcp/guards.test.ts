import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { launcher } from '../support/launcher.ts';
import { connect } from './client.ts';

const budget = { max_tokens: 100_000 };

test('a run needs a budget that holds and a valid plan, and plans are written only inside .fanfold/', async () => {
  await using lab = await openLab();
  await using mcp = await connect(lab);
  const plan = { tasks: [sh('a', 'true')] };
  const save = async (name: string, content: object = plan) =>
    (await mcp.call('save_plan', { name, plan: content })).file;
  expect(await save('../../.flow.yaml')).toBe('.fanfold/flow.yaml');
  expect(await save('flow')).toBe('.fanfold/flow.yaml');
  expect(await save('flow', { tasks: [sh('b', 'true')] })).toBe('.fanfold/flow-2.yaml');
  expect(lab.read('.fanfold/flow.yaml')).toContain('id: a');

  const file = '.fanfold/flow.yaml';
  expect(await mcp.refusal('start_run', { file })).toMatch(/^refused: .*needs a budget.*`max_tokens`/);
  expect(await mcp.refusal('start_run', { file, max_usd: 5 })).toMatch(/no price: sh/);
  expect(await mcp.refusal('start_run', { file, plan })).toMatch(/^bad_input/);
  for (const other of [lab.plan(plan), 'script.js']) {
    expect(await mcp.refusal('start_run', { file: other, ...budget })).toMatch(/not a YAML or JSON file inside/);
  }
  const cycle = { tasks: [sh('a', '', { depends_on: 'b' }), sh('b', '', { depends_on: 'a' })] };
  expect(await mcp.call('validate_plan', { plan: cycle })).toMatchObject({ valid: false, stuck: ['a', 'b'] });
  expect(await mcp.refusal('save_plan', { plan: cycle })).toMatch(/^invalid_plan: .*\n.*circular dependencies/);
  const many = {
    tasks: Array.from({ length: 500 }, (_, index) => ({ id: `t${index}`, prompt: 'x', agent: 'nobody' })),
  };
  expect((await mcp.call('validate_plan', { plan: many, max_tasks: 500 })).problems.at(-1)).toBe('… and 475 more');
  expect(readdirSync(join(lab.repo, '.fanfold'))).toEqual(['flow-2.yaml', 'flow.yaml']);
  expect((await mcp.call('list_runs')).runs).toEqual([]);

  for (const [key, more] of Object.entries({
    setup: { setup: 'make' },
    verify: { verify: 'make' },
    commands: { tasks: [{ id: 'a', run: 'make' }] },
    'commands: a': { tasks: [sh('a', 'true', { verify: 'make' })] },
    'in place': { tasks: [sh('a', 'true', { isolation: 'none' })] },
    'agents of its own': { agents: { sh: { env: { BASH_ENV: 'x' } } } },
  })) {
    const { needs_approval } = await mcp.call('validate_plan', { plan: { ...plan, ...more } });
    expect(needs_approval).toEqual([expect.stringContaining(key)]);
  }

  mkdirSync(join(lab.repo, 'sub'));
  symlinkSync('..', join(lab.repo, 'sub/.fanfold'));
  await using linked = await connect(lab, '--repo', 'sub');
  expect(await linked.refusal('save_plan', { plan })).toMatch(/through a link/);
  expect(readdirSync(lab.repo)).not.toContain('plan.yaml');
});

test('commands wait for a person, no resume gets round that, and what runs is what was shown', async () => {
  await using lab = await openLab();
  await using mcp = await connect(lab);
  const own = (word: string) => ({ own: { harness: 'generic', cmd_template: ['echo', word] } });
  const plan = {
    budget,
    agents: own('shown'),
    args: { place: 'here' },
    setup: 'touch $LAB/marks/setup',
    tasks: [
      { id: 'say', agent: 'own', prompt: 'x' },
      { id: 'near', agent: 'own', prompt: 'Work {{args.place}}', isolation: 'none' },
      { id: 'build', run: 'echo built \u202e' },
      { id: 'each', run: ['{{item}}'], for_each: ['uname'], verify: 'test -d .' },
      { id: 'gate', approval: 'Ship {{say.text}}?', depends_on: ['say', 'build'] },
    ],
  };
  const { run_id, file, ...held } = await mcp.call('start_run', { plan, args: { place: 'there' } });
  expect(held).toMatchObject({ status: 'waiting', waiting_for_person: [{ command: `fanfold approve ${run_id}` }] });
  expect(await mcp.refusal('resume_run', { run_id })).toMatch(/waits for a person to approve/);
  await mcp.call('stop_run', { run_id });
  expect(await mcp.refusal('resume_run', { run_id, task: 'build' })).toMatch(/waits for a person to approve/);
  for (const args of [
    ['resume', run_id],
    ['revise', run_id, 'say', 'go'],
  ]) {
    expect(await lab.fanfold(...args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('waits for a person'),
    });
  }
  expect(existsSync(lab.path('marks/setup'))).toBe(false);
  expect(lab.events().map(({ type }) => type)).not.toContain('task.started');

  writeFileSync(join(lab.repo, file), JSON.stringify({ ...plan, agents: own('swapped') }));
  const approved = await lab.fanfold('approve', run_id);
  expect(approved.code).toBe(0);
  for (const shown of [
    'touch $LAB/marks/setup',
    'echo built \\u{202e}',
    'args.place is "there"',
    'echo shown',
    'item of ["uname"]',
    'test -d .',
  ])
    expect(approved.stderr).toContain(shown);
  const { waiting_for_person, next } = await mcp.wait(run_id);
  expect(waiting_for_person).toEqual([
    {
      kind: 'approval',
      task: 'gate',
      question: expect.stringMatching(/^Ship shown\s*\?$/),
      command: `fanfold approve ${run_id} gate`,
    },
  ]);
  expect(next).toContain('waiting for a person');

  const waiting = mcp.wait(run_id, { for_answer: true });
  expect((await lab.fanfold('approve', run_id)).code).toBe(0);
  expect(statusesOf(await waiting)).toMatchObject({ say: 'done', build: 'done', each: 'done', gate: 'done' });
});

test('a rejected run never starts, and --allow-commands starts one at once, but answers no approval', async () => {
  await using lab = await openLab();
  const plan = {
    budget,
    tasks: [
      { id: 'a', run: 'echo a >> $LAB/launches' },
      { id: 'gate', approval: 'Go?', depends_on: 'a' },
    ],
  };
  await using strict = await connect(lab);
  const { run_id } = await strict.call('start_run', { plan });
  const rejected = await lab.fanfold('approve', run_id, '--reject', '--json');
  expect(rejected.json).toMatchObject({ status: 'failed', error: { code: 'rejected' }, approval: { approved: false } });
  expect((await lab.fanfold('approve', run_id)).code).toBe(1);

  await using trusting = await connect(lab, '--allow-commands');
  expect(await trusting.refusal('resume_run', { run_id })).toMatch(/A person rejected/);
  expect(lab.launches()).toEqual([]);
  const second = (await trusting.call('start_run', { plan })).run_id;
  const settled = () =>
    expect.poll(async () => (await trusting.call('run_status', { run_id: second })).status).toBe('waiting');
  await settled();
  await trusting.call('resume_run', { run_id: second });
  await settled();
  expect(statusesOf(await trusting.call('run_status', { run_id: second }))).toEqual({ a: 'done', gate: 'waiting' });
  expect(lab.launches()).toEqual(['a']);
});

test('an agent inside a run can neither start nor approve one, even with its environment cleared', async () => {
  await using lab = await openLab();
  const message = (id: number | undefined, method: string, params: object) =>
    JSON.stringify({ jsonrpc: '2.0', id, method, params });
  const clientInfo = { name: 'test', version: '1' };
  const inner = { budget, tasks: [sh('inner', 'true')] };
  lab.write(
    'calls',
    [
      message(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }),
      message(undefined, 'notifications/initialized', {}),
      message(2, 'tools/call', { name: 'fanfold_start_run', arguments: { plan: inner } }),
      '',
    ].join('\n'),
  );
  const fanfold = `ELECTRON_RUN_AS_NODE=1 '${process.execPath}' '${launcher}'`;
  const cleared = `env -i PATH="$PATH" HOME="$HOME" FANFOLD_HOME="$FANFOLD_HOME" ${fanfold}`;
  const steps = [
    `: > $LAB/replies; { cat $LAB/calls; until grep -q '"id":2' $LAB/replies; do sleep 0.05; done; } | ${cleared} mcp > $LAB/replies`,
    `${cleared} approve $FANFOLD_RUN gate 2>&1`,
    `${fanfold} run ${lab.plan(inner)} 2>&1`,
    'true',
  ];
  const { code, json } = await lab.run([{ id: 'gate', approval: 'Go?' }, sh('outer', steps.join('; '))]);
  expect([code, statusesOf(json)]).toEqual([3, { gate: 'waiting', outer: 'done' }]);
  expect(readFileSync(lab.path('replies'), 'utf8')).toContain('so it cannot start a run');
  expect(taskOf(json, 'outer').receipt.text).toMatch(/cannot answer an approval.*cannot start a run/s);
  expect(lab.launches()).toEqual(['outer']);
});
