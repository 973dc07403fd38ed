import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pricerFor } from '../../src/main/harness/prices.ts';
import { NO_SPEND } from '../../src/shared/spend.ts';
import { type Lab, openLab, scripted, sh, statusesOf, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';
import { writeFiles } from '../support/repo.ts';

const ok = { say: 'Done.' };
const servedInput = (lab: Lab) => lab.served().reduce((sum, { usage }) => sum + usage.input, 0);
const tokens = (input_tokens: number, output_tokens = 0, cached_input_tokens = 0) => ({
  ...NO_SPEND,
  input_tokens,
  output_tokens,
  cached_input_tokens,
});

describe('a price', () => {
  test("is the catalogue's for a model that it knows, with the rates for the cache and for a long context", async () => {
    const price = await pricerFor({ harness: 'claude' });
    const model = 'claude-sonnet-4-5';
    expect(price(tokens(100_000, 1000, 50_000), { model, cacheWrites: 10_000 })).toEqual({
      ...tokens(100_000, 1000, 50_000),
      usd: 0.1875,
    });
    expect([false, true].map((isTotal) => price(tokens(1e6), { model, isTotal }).usd)).toEqual([6, 3]);
    expect(price(tokens(1000), { model: `anthropic/${model}` }).usd).toBe(0.003);
    expect(price(tokens(1000), { model, usd: 7 }).usd).toBe(7);
  });

  test("is the vendor's highest for one that it lacks, until the CLI has said what that model costs", async () => {
    const earlier = [{ model: 'next', spend: { ...tokens(20_000, 1000), usd: 0.1 }, cacheWrites: 0 }];
    const price = await pricerFor({ harness: 'claude' }, earlier);
    expect(price(tokens(40_000, 2000), { model: 'next' })).toMatchObject({ usd: 0.2, usd_estimated: true });
    expect(price(tokens(40_000, 2000), { model: 'other' })).toMatchObject({ usd: 0.5, usd_estimated: true });
  });
});

test('only `max_usd`, with a generic agent that has no price, is an error with its line', async () => {
  await using lab = await openLab();
  const file = lab.write('plan.yaml', 'name: x\nbudget: { max_usd: 1 }\ntasks: [{ id: a, agent: sh, prompt: Go. }]\n');
  const { problems } = (await lab.fanfold('validate', file, '--json')).json;
  expect(problems).toMatchObject([{ severity: 'error', line: 2, fix: expect.stringContaining('`price`') }]);
  expect((await lab.fanfold('run', file, '--max-tokens', '1M')).code).toBe(0);
});

test('dollars are reserved, and the budget starts the tasks that it can finish', async () => {
  await using lab = await openLab();
  lab.configure({ agents: { fake: { price: { input: 100, output: 0 } } } });
  const task = (id: string) =>
    sh(id, `thread; mark ${id}; until [ $(ls $LAB/marks | wc -l) -gt 1 ]; do sleep 0.03; done; answer ok 10000`, {
      agent: 'fake',
    });
  await lab.run([sh('first', 'thread; answer ok 10000', { agent: 'fake' })]);
  const earlier = lab.events().length;
  await lab.run({ budget: { max_usd: 2.5 }, tasks: [...'abcd'].map(task) });

  const launches = lab
    .events()
    .slice(earlier)
    .filter(({ type }) => /^attempt\.(reserved|ended)/.test(type));
  expect(launches.map(({ usd = 'ended' }) => usd)).toEqual([1, 1, 'ended', 'ended', 0.5, 'ended']);
  expect(Object.values(statusesOf(await lab.status())).sort()).toEqual(['done', 'done', 'done', 'failed']);
});

describe.each(['claude', 'codex'])('the real %s', (agent) => {
  const costly = { run: 'true', repeat: 14, delay: 1500, usage: { input: 20_000, output: 1000 } };

  test('keeps to a limit in dollars as it comes, and marks a guess', async () => {
    await using lab = await openLab({ real: true });
    const tasks = [...'abc'].map((id) => scripted(id, agent, [costly, ok]));
    const { json: report } = await lab.run({ budget: { max_usd: 1 }, tasks });
    expect(report.tasks.map(({ error }: any) => error.code)).toEqual(['budget', 'budget', 'budget']);
    // Claude Code says that a call costs $0.10, and the highest rate makes it $0.25.
    const call = agent === 'claude' ? 0.1 : 0.25;
    expect(report.spend.usd).toBeGreaterThanOrEqual(1);
    expect(report.spend.usd).toBeLessThanOrEqual(1 + 3 * call + 0.01);
    if (agent === 'codex') expect((await lab.fanfold('status', 'last')).stdout).toMatch(/~\$1\.\d\d \(limit \$1.00\)/);
  });

  const spawn = (steps: object[]) =>
    agent === 'claude'
      ? [{ tool: 'Agent', input: { description: 'Help', prompt: script(steps as any) } }]
      : [
          { tool: 'spawn_agent', namespace: 'multi_agent_v1', input: { message: script(steps as any) } },
          { run: 'until [ -e helped ]; do sleep 0.1; done; sleep 1', input: { yield_time_ms: 30_000 } },
        ];

  test("counts its subagents' tokens", async () => {
    await using lab = await openLab({ real: true });
    const helper = [{ run: 'true', repeat: 2, usage: { input: 100_000 } }, { run: 'touch helped' }, ok];
    const { json: report } = await lab.run([scripted('a', agent, [...spawn(helper), ok])]);
    expect(servedInput(lab)).toBeGreaterThan(200_000);
    expect(report.spend).toMatchObject({ input_tokens: servedInput(lab), output_tokens: 50 * lab.served().length });
  });

  test('is stopped when a subagent writes past the limit', async () => {
    await using lab = await openLab({ real: true });
    const helper = [{ run: 'sleep 0.5', repeat: 20, delay: 1500, usage: { output: 30_000 } }];
    const tasks = [scripted('a', agent, [...spawn(helper), ok])];
    const { json: report } = await lab.run({ budget: { max_tokens: 50_000 }, tasks });
    expect(taskOf(report, 'a').error.code).toBe('budget');
    expect(lab.served().filter(({ usage }) => usage.output === 30_000)).toHaveLength(2);
    expect(report.spend.output_tokens).toBeGreaterThanOrEqual(60_000);
  });

  test('after a crash goes on in its session, with all that it spent counted', async () => {
    await using lab = await openLab({ real: true });
    // Its sessions are in a folder that only its own `env` names.
    const state = lab.path('state');
    writeFiles(state, { 'config.toml': readFileSync(join(lab.env.HOME, '.codex', 'config.toml')) });
    lab.configure({ agents: { [agent]: { env: { CODEX_HOME: state, CLAUDE_CONFIG_DIR: state } } } });
    const steps = [
      { run: 'echo x >> work.txt', usage: { input: 100_000 } },
      { run: 'touch $LAB/marks/busy; sleep 60' },
      ok,
    ];
    const run = lab.startRun({ writable: [lab.path('marks')], tasks: [scripted('a', agent, steps)] });
    await lab.awaitMark('busy');
    run.child.kill('SIGKILL');
    await run.ended;
    await expect.poll(lab.strays).toEqual([]);
    // What was not flushed to the disk, as after a power cut.
    lab.forget('attempt.spent');

    const { json: report } = await lab.resume();
    expect([report.status, lab.served().length, report.spend.input_tokens]).toEqual(['completed', 3, 102_000]);
    expect(report.spend.usd).toBeGreaterThan(0.4);
    expect(lab.patchOf(report, 'a')).toMatch(/@@\n\+x\n$/);
  });

  test('steered before its first reply, is charged for its prompt alone', async () => {
    await using lab = await openLab({ real: true });
    const run = lab.startRun([scripted('a', agent, [{ ...ok, delay: 600_000 }])]);
    await expect.poll(() => lab.requests().length).toBe(1);
    await lab.fanfold('revise', 'last', 'a', script([ok]));
    const { spend } = (await run.ended).json;
    expect(spend.estimated).toBe(true);
    expect(spend.input_tokens - 1000).toBeLessThan(50);
    expect((await lab.fanfold('status', 'last')).stdout).toMatch(/~\$0\.0/);
  });
});

test('Codex is stopped after a remark too, though its later tools print nothing', async () => {
  await using lab = await openLab({ real: true });
  const plan = {
    tool: 'update_plan',
    input: { plan: [{ step: 'Look', status: 'pending' }] },
    delay: 1500,
    usage: { input: 40_000 },
  };
  const steps = [{ ...plan, remark: 'Let me plan.' }, { ...plan, repeat: 9 }, ok];
  const { json: report } = await lab.run({ budget: { max_tokens: 50_000 }, tasks: [scripted('a', 'codex', steps)] });
  expect([taskOf(report, 'a').error?.code, report.spend.input_tokens]).toEqual(['budget', 80_000]);
});

test('a limit that only a guess has crossed stops nothing for good', async () => {
  await using lab = await openLab({ real: true });
  const steps = [{ run: 'sleep 1', repeat: 4, delay: 500, usage: { input: 20_000, output: 1000 } }, ok];
  const { json: report } = await lab.run({ budget: { max_usd: 0.6 }, tasks: [scripted('a', 'claude', steps)] });
  expect([report.status, lab.served().length]).toEqual(['completed', 5]);
  expect(report.spend.usd).toBeCloseTo(0.405, 2);
  expect(lab.events().filter(({ type }) => type === 'attempt.ended')).toHaveLength(2);
});

test.each(['claude', 'codex'])(
  'a message that the budget cannot pay for is refused, and %s works on',
  async (agent) => {
    await using lab = await openLab({ real: true });
    const steps = [
      { run: 'touch $LAB/marks/busy; until [ -e $LAB/marks/go ]; do sleep 0.1; done', usage: { input: 76_000 } },
      ok,
    ];
    const run = lab.startRun({
      budget: { max_tokens: 100_000 },
      writable: [lab.path('marks')],
      tasks: [scripted('a', agent, steps)],
    });
    await lab.awaitMark('busy');
    await expect.poll(async () => (await lab.status()).spend.input_tokens).toBe(76_000);
    expect((await lab.fanfold('revise', 'last', 'a', 'Stop.')).stderr).toMatch(/at least 106,05\d tokens/);
    lab.mark('go');
    expect(taskOf((await run.ended).json, 'a')).toMatchObject({ status: 'done', receipt: { text: 'Done.' } });
  },
);

test('a command that Claude Code drops at the limit in dollars is marked', async () => {
  await using lab = await openLab({ real: true });
  const steps = [{ run: 'sleep 30; touch late', usage: { input: 100_000 } }, ok];
  await lab.run({ budget: { max_usd: 0.1 }, tasks: [scripted('a', 'claude', steps)] });
  expect((await lab.fanfold('logs', 'last', 'a')).stdout).toMatch(/touch late.*Cut off/s);
});

test.each(['claude', 'codex'])(
  'so is one of %s that is running when another agent crosses that limit',
  async (agent) => {
    await using lab = await openLab({ real: true });
    const run = lab.startRun({
      budget: { max_usd: 1 },
      agents: { fake: { price: { input: 10, output: 0 } } },
      tasks: [
        scripted('a', agent, [{ run: 'sleep 600' }, ok]),
        sh('b', 'thread; await busy; answer ok 200000', { agent: 'fake' }),
      ],
    });
    const logs = async () => (await lab.fanfold('logs', 'last', 'a')).stdout;
    await expect.poll(logs).toContain('$ sleep 600');
    lab.mark('busy');
    expect(taskOf((await run.ended).json, 'a').error.code).toBe('budget');
    expect(await logs()).toMatch(/\$ sleep 600.*Cut off/s);
  },
);

test('doctor and the run say who pays, and a key that was declined is not used', async () => {
  await using lab = await openLab({ real: true });
  const login = {
    accessToken: 'x',
    refreshToken: 'x',
    expiresAt: 4e12,
    scopes: ['user:inference'],
    subscriptionType: 'max',
  };
  writeFiles(lab.env.HOME, { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth: login }) });
  lab.configure({ agents: { opencode: { cmd_template: ['absent'] } } });
  const doctor = async () => (await lab.fanfold('doctor')).stdout.replace(/\s+/g, ' ');
  expect(await doctor()).toMatch(
    /paid by the API key from ANTHROPIC_API_KEY.*billed instead of your Claude subscription/,
  );
  const { json: byKey } = await lab.run([
    scripted('a', 'claude', [ok]),
    scripted('b', 'codex', [ok], { depends_on: 'a' }),
  ]);
  expect(byKey.payers).toEqual([
    { agent: 'claude', payer: 'the API key from ANTHROPIC_API_KEY', subscription: false },
    { agent: 'codex', payer: 'your account with the model provider "scripted"', subscription: false },
  ]);

  writeFiles(lab.env.HOME, { '.claude.json': JSON.stringify({ customApiKeyResponses: { rejected: ['dummy'] } }) });
  expect(await doctor()).toMatch(/paid by your Claude subscription/);
  const { stdout } = await lab.fanfold('run', lab.plan([scripted('a', 'claude', [ok])]));
  expect(stdout).toMatch(/at API prices\nPaid by your Claude subscription \(claude\)/);
  expect([lab.requests()[0].auth, lab.requests().at(-1)!.auth]).toEqual(['api key', 'bearer']);
});
