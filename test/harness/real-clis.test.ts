import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { probeAgent } from '../../src/main/harness/health.ts';
import { replayCall } from '../../src/main/harness/replay-call.ts';
import { NO_SPEND } from '../../src/shared/spend.ts';
import { useEnvironment } from '../process/processes.ts';
import { type RealAgents, script, startRealAgents } from '../support/real-agents.ts';
import { makeScratch } from '../support/scratch.ts';
import { agentCall, agentOf, inOrder, run, supervisor } from './calls.ts';

const scratch = makeScratch();
let real: RealAgents;
beforeAll(async () => {
  real = await startRealAgents();
  useEnvironment(real.env);
});
afterAll(async () => {
  await real.close();
  scratch.remove();
});

let folders = 0;
function folder() {
  const dir = scratch.path(`w${folders++}`);
  mkdirSync(dir);
  return dir;
}
function repository() {
  const dir = folder();
  execFileSync('git', ['init', '-q', dir]);
  return dir;
}
const tokens = (input_tokens: number, output_tokens: number, cached_input_tokens = 0) => ({
  input_tokens,
  cached_input_tokens,
  output_tokens,
});
const lastRequest = () => real.requests().at(-1)!.body;
const commit = 'git add -A && git -c user.name=t -c user.email=t@example.com commit -qm work';
const commitCount = (dir: string) => Number(execFileSync('git', ['-C', dir, 'rev-list', '--all', '--count']));

describe.each(['claude', 'codex'] as const)('the real %s', (harness) => {
  const call = (prompt: string, rest = {}, settings = {}) =>
    agentCall({ harness, bin: real[harness], ...settings }, prompt, rest);

  test('works and commits, counts three million cached tokens, and continues in another folder', async () => {
    const [first, second] = [repository(), repository()];
    const steps = [
      { run: `echo one > a.txt && ${commit}` },
      { say: 'Né 東京 🙂', usage: { input: 700, cacheRead: 3_000_000, output: 90, reasoning: 40 } },
    ];
    const system_prompt = 'Say "ahoy"\n\\ \x7f 🙂';
    const one = await run(call(script(steps), {}, { system_prompt }), first, {
      source: { top: second, main: second, moves: [], pythonPath: [] },
    });
    expect(one.problem).toBeUndefined();
    expect(one).toMatchObject({ text: 'Né 東京 🙂', spend: tokens(3_001_700, 140, 3_000_000), warnings: [] });
    expect(one.spend?.usd_estimated).toBe(harness === 'codex' ? true : undefined);
    expect(commitCount(first)).toBe(1);
    expect(one.entries).toContainEqual(expect.objectContaining({ kind: 'tool', action: 'run', title: steps[0].run }));
    expect(one.events).toContainEqual({ type: 'session', sessionId: one.sessionId });
    expect(JSON.stringify(lastRequest())).toContain('working unattended');
    expect(JSON.stringify(lastRequest())).toContain(JSON.stringify(system_prompt).slice(1, -1));

    const session = { id: one.sessionId, spent: one.spend };
    const more = script([{ run: 'echo two > b.txt' }, { say: 'Again.' }]);
    const before = real.requests().length;
    const two = await run(call(more, { session }), second);
    // So large a session is compacted first, which is a third model call.
    expect(real.requests()).toHaveLength(before + 3);
    expect(two).toMatchObject({ text: 'Again.', sessionId: one.sessionId, spend: tokens(3000, 150) });
    expect([existsSync(join(first, 'b.txt')), existsSync(join(second, 'b.txt'))]).toEqual([false, true]);
    expect(JSON.stringify(lastRequest())).toContain(second);
  });

  test('takes a 300 KB prompt that starts like a command, in a folder that is no repository', async () => {
    const filler = 'word '.repeat(60_000).trim();
    const result = await run(call(script([{ say: 'Read.' }], `/cost --help ${filler}`)), folder());
    expect(result).toMatchObject({ text: 'Read.', spend: tokens(1000, 50) });
    expect(JSON.stringify(lastRequest()).includes(`/cost --help ${filler}`)).toBe(true);
  });

  test('answers an open schema and a closed 2020-12 one', async () => {
    const open = { type: 'object', required: ['verdict'] };
    const closed = {
      ...open,
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      properties: { verdict: { type: 'string' } },
      additionalProperties: false,
    };
    for (const schema of [open, closed]) {
      const prompt = script([{ say: { verdict: 'pass' } }], '- Judge.');
      const result = await run(call(prompt, { schema }, { allowed_tools: ['Read'] }), folder());
      expect(result.problem).toBeUndefined();
      expect(result).toMatchObject({ text: '{"verdict":"pass"}', spend: tokens(1000, 50) });
      const inPrompt = JSON.stringify(lastRequest()).includes('matches this JSON Schema');
      expect(inPrompt).toBe(harness === 'codex' && schema === open);
    }
  });

  test('stopped in mid-turn is charged for what it used, and then only for its next turn', async () => {
    const dir = folder();
    const steps = [{ run: 'echo hi' }, { say: 'Never.', delay: 600_000 }];
    const asked = real.requests().length + 2;
    const stop = new AbortController();
    let live = false;
    const running = run(call(script(steps)), dir, {
      signal: stop.signal,
      onEvent: (event) => {
        live ||= event.type === 'spend' && event.spend.output_tokens === 50 && !event.closing;
      },
    });
    await expect.poll(() => live && real.requests().length === asked).toBe(true);
    stop.abort();
    const killed = await running;
    expect(killed).toMatchObject({ problem: { code: 'cancelled' }, spend: tokens(1000, 50) });
    if (harness === 'claude') expect(killed.spend?.usd).toBeGreaterThan(0);

    // The journal may know less than the session does.
    const session = { id: killed.sessionId, spent: NO_SPEND };
    const next = await run(call(script([{ say: 'Back.' }]), { session }), dir);
    expect(next).toMatchObject({ text: 'Back.', spend: tokens(1000, 50) });

    const cut = next.records.findIndex((record: any) => /"turn.completed"|"type":"result"/.test(record.text));
    expect(await replayCall(call('', { session }), inOrder(next.records.slice(0, cut)))).toMatchObject({
      text: 'Back.',
      problem: { code: 'interrupted' },
      sessionId: killed.sessionId,
      spend: tokens(1000, 50),
    });
  });

  test('stopped during a tool leaves no litter and no temporary files', async () => {
    const dir = folder();
    const stop = new AbortController();
    const steps = [{ run: 'touch begun; sleep 300' }];
    const running = run(call(script(steps)), dir, { signal: stop.signal });
    await expect.poll(() => existsSync(join(dir, 'begun'))).toBe(true);
    stop.abort();
    const result = await running;
    expect(result.problem?.code).toBe('cancelled');
    expect(readdirSync(dir)).toEqual(['begun']);
    expect(readdirSync(real.env.TMPDIR).filter((name) => name.startsWith('fanfold-'))).toEqual([]);
  });

  test.each([
    [401, 'auth'],
    [429, 'rate_limit'],
    [400, 'agent_error'],
  ])('refused with %i fails with %s and costs nothing', async (status, code) => {
    const result = await run(call(script([{ status }])), folder());
    expect(result.problem).toMatchObject({ code, message: expect.stringContaining(String(status)) });
    expect(result.spend).toEqual(NO_SPEND);
  });

  test('limited after a first model call is charged for that call', async () => {
    const result = await run(call(script([{ run: 'true' }, { status: 429 }])), folder());
    expect(result).toMatchObject({ problem: { code: 'rate_limit' }, spend: tokens(1000, 50) });
    expect(result.sessionId).toBeDefined();
  });

  test.each(['00000000-0000-4000-8000-000000000000', 'nameless'])('has lost the session %s', async (id) => {
    const result = await run(
      call(script([{ say: 'x', delay: 600_000 }]), { session: { id, spent: NO_SPEND } }),
      folder(),
    );
    expect(result, result.problem?.message).toMatchObject({ problem: { code: 'agent_error' }, sessionLost: true });
    expect(result.sessionId).toBeUndefined();
  });

  test('given a bad flag fails in its own words and costs nothing', async () => {
    const result = await run(call('Go.', {}, { args: ['--no-such-flag'] }), folder());
    expect(result.problem).toMatchObject({ code: 'agent_error', message: expect.stringContaining('--no-such-flag') });
    expect(result.spend).toEqual(NO_SPEND);
  });

  test('reports its version and whether it is logged in, without calling a model', async () => {
    const before = real.requests().length;
    const pinned = JSON.parse(readFileSync(new URL('../agents/package.json', import.meta.url), 'utf8'));
    const version = { ...pinned.dependencies, ...pinned.devDependencies }[
      harness === 'claude' ? '@anthropic-ai/claude-code' : '@openai/codex'
    ];
    const bin = real[harness];
    const payer = { name: expect.stringContaining(harness === 'claude' ? 'ANTHROPIC_API_KEY' : '"scripted"') };
    expect(await probeAgent(agentOf({ harness, bin }), supervisor)).toEqual({ ok: true, path: bin, version, payer });
    const env = { HOME: folder(), ANTHROPIC_API_KEY: '' };
    const loggedOut = await probeAgent(agentOf({ harness, bin, env }), supervisor);
    expect(loggedOut).toMatchObject({ ok: false, version, problem: { code: 'auth' } });
    expect(real.requests()).toHaveLength(before);
  });
});

describe('the real Claude Code', () => {
  const call = (prompt: string, rest = {}, settings = {}) =>
    agentCall({ harness: 'claude', bin: real.claude, ...settings }, prompt, rest);

  test('when read-only has no other tools, reads what it is handed, and streams its text', async () => {
    const [dir, handed] = [folder(), folder()];
    writeFileSync(join(handed, 'notes.txt'), 'handed over');
    const steps = [
      { tool: 'Read', input: { file_path: join(handed, 'notes.txt') } },
      { run: 'touch x' },
      { say: 'Seen.' },
    ];
    const result = await run(
      call(script(steps), { readable: [handed] }, { allowed_tools: ['Read', 'Grep', 'Glob'] }),
      dir,
    );
    expect(
      lastRequest()
        .tools.map((tool: any) => tool.name)
        .sort(),
    ).toEqual(['DeferredToolPlaceholder', 'Glob', 'Grep', 'Read']);
    expect(readdirSync(dir)).toEqual([]);
    expect(result.entries.find((entry) => entry.kind === 'tool_result')?.text).toContain('handed over');
    const [piece, whole] = result.entries.filter((entry) => entry.kind === 'message');
    expect(whole).toEqual({ kind: 'message', id: piece.id, text: 'Seen.' });
    expect(piece).toEqual({ ...whole, partial: true });
  });

  test('may use what a rule allows, and a denied tool is a warning', async () => {
    const dir = folder();
    const steps = [{ run: 'touch allowed' }, { run: 'mkdir denied' }, { say: 'Done.' }];
    const result = await run(call(script(steps), {}, { allowed_tools: ['Bash(touch *)'] }), dir);
    expect(readdirSync(dir)).toEqual(['allowed']);
    expect(result.problem).toBeUndefined();
    expect(result.warnings).toEqual([expect.stringContaining('Bash (mkdir denied)')]);
  });

  test('that gives up on a schema fails with schema and keeps its session', async () => {
    const schema = { type: 'object', required: ['verdict'] };
    const result = await run(call(script([{ say: { other: 1 }, repeat: 9 }]), { schema }), folder());
    expect(result).toMatchObject({
      problem: { code: 'schema' },
      sessionId: expect.any(String),
      spend: tokens(5000, 250),
    });
  });

  test("is charged for its subagent's calls, and answers once", async () => {
    const prompt = script([{ run: 'touch sub' }, { say: 'From below.' }]);
    const steps = [{ tool: 'Agent', input: { description: 'Look', prompt } }, { say: 'From above.' }];
    const dir = folder();
    const result = await run(call(script(steps)), dir);
    expect(result).toMatchObject({ text: 'From above.', spend: tokens(4000, 200) });
    expect(result.spend?.estimated).toBeUndefined();
    expect(readdirSync(dir)).toEqual(['sub']);
  });

  test('killed with no chance to report is not charged for that turn again when it continues', async () => {
    const dir = folder();
    const first = await run(call(script([{ say: 'One.' }])), dir);
    const session = { id: first.sessionId, spent: first.spend };
    const stuck = script([{ run: 'touch begun; sleep 300' }]);
    const bin = join(dir, 'claude');
    writeFileSync(bin, `#!/bin/sh\necho $$ > pid; exec '${real.claude}' "$@"`, { mode: 0o755 });
    const running = run(call(stuck, { session }, { bin }), dir);
    await expect.poll(() => existsSync(join(dir, 'begun'))).toBe(true);
    process.kill(Number(readFileSync(join(dir, 'pid'), 'utf8')), 'SIGKILL');
    expect(await running).toMatchObject({
      problem: { code: 'agent_error', message: expect.stringContaining('SIGKILL') },
      spend: { input_tokens: 1000, usd_estimated: true },
    });
    const next = await run(call(script([{ say: 'Back.' }]), { session }), dir);
    expect(next).toMatchObject({ text: 'Back.', spend: { ...tokens(1000, 50), usd: first.spend?.usd } });
  });

  test('stops by itself past maxUsd', async () => {
    const result = await run(call(script([{ run: 'true', repeat: 5 }]), { maxUsd: 0.001 }), folder());
    expect(result).toMatchObject({ problem: { code: 'budget' }, spend: tokens(1000, 50) });
  });
});

describe('the real Codex', () => {
  const call = (prompt: string, settings = {}) => agentCall({ harness: 'codex', bin: real.codex, ...settings }, prompt);

  test('in place may write to the repository and its own temp folder, but not to .git or the neighbours', async () => {
    const [root, neighbour] = [repository(), folder()];
    const cwd = join(root, 'sub');
    mkdirSync(cwd);
    const steps = [{ run: `touch ${neighbour}/x; mktemp && touch ../top; ${commit}` }, { say: 'Done.' }];
    await run(call(script(steps)), root, { cwd });
    expect(readdirSync(root).sort()).toEqual(['.git', 'sub', 'top']);
    expect(commitCount(root)).toBe(0);
    expect(readdirSync(neighbour)).toEqual([]);
  });

  test('when read-only writes nothing', async () => {
    const dir = folder();
    const result = await run(call(script([{ run: 'touch x' }, { say: 'Tried.' }]), { sandbox: 'read-only' }), dir);
    expect([result.text, readdirSync(dir)]).toEqual(['Tried.', []]);
  });

  test.each([true, false])('with network: %s can open a port, or not', async (network) => {
    const dir = folder();
    const listen = `node -e "net.createServer().listen(0, '127.0.0.1', () => process.exit(0))" && touch opened`;
    await run(call(script([{ run: listen, input: { yield_time_ms: 30_000 } }]), { network }), dir);
    expect(existsSync(join(dir, 'opened'))).toBe(network);
  });

  test('gives up on an API that cannot be reached, and costs nothing', async () => {
    const ended = await startRealAgents();
    await ended.close();
    const args = ['-c', `model_providers.scripted.base_url="${ended.env.ANTHROPIC_BASE_URL}/v1"`];
    const result = await run(call('Go.', { args }), folder());
    expect(result.problem?.code).toBe('outage');
    expect(result.spend, result.problem?.message).toEqual(NO_SPEND);
  });
});
