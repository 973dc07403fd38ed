import { readFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import type { Problem } from '../../shared/problem.ts';
import { findExecutable, taskEnvironment } from '../process/environment.ts';
import type { Exit } from '../process/protocol.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { tailOf } from './bounded-text.ts';
import { codexHome } from './codex-session-file.ts';
import { parseEvent } from './event-fields.ts';
import { agentFailure, describeEnding, missingAgent } from './failures.ts';
import { programOf } from './generic.ts';

export interface AgentHealth {
  ok: boolean;
  path?: string;
  version?: string;
  problem?: Problem;
}

const PATIENCE_MS = 30_000;

type Reply = Exit & { stdout: string; tail: string };
type Ask = (...args: string[]) => Promise<Reply>;

async function isClaudeLoggedOut(ask: Ask): Promise<boolean> {
  return parseEvent((await ask('auth', 'status', '--json')).stdout).loggedIn === false;
}

async function isCodexLoggedOut(ask: Ask, { args }: Agent, env: Record<string, string>): Promise<boolean> {
  // `login status` knows only of OpenAI's own log-in, which a key or another provider makes needless.
  const config = await readFile(join(codexHome(env), 'config.toml'), 'utf8').catch(() => '');
  const hasOtherProvider =
    /^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(config) ||
    args.some((arg) => /^(--oss|--profile|-p$)|model_provider\s*=/.test(arg));
  if (env.CODEX_API_KEY || hasOtherProvider) return false;
  return /not logged in/i.test((await ask('login', 'status')).tail);
}

/** Whether an agent is ready to run. Calls no model, and does not run a generic agent at all. */
export async function checkAgent(agent: Agent, supervisor: Supervisor): Promise<AgentHealth> {
  const env = await taskEnvironment(agent.env);
  const program = programOf(agent);
  // Such a program is in the task's clone, which does not exist yet.
  if (program.includes('{workspace}')) return { ok: true };
  const path = await findExecutable(program, env.PATH);
  if (!path) return { ok: false, problem: missingAgent(agent, program) };
  if (agent.harness === 'generic') return { ok: true, path };

  const ask: Ask = async (...args) => {
    const request = { file: path, args, cwd: parse(path).root, env, marker: crypto.randomUUID() };
    await using child = supervisor.spawn(request, AbortSignal.timeout(PATIENCE_MS));
    let [stdout, tail] = ['', ''];
    for await (const { stream, text } of child) {
      if (stream === 'stdout') stdout = tailOf(stdout + text, 10_000);
      tail = tailOf(tail + text, 1000);
    }
    return { ...(await child.exit), stdout, tail };
  };

  const reply = await ask('--version');
  if (reply.code !== 0) {
    const how = reply.stopped ? 'did not answer.' : describeEnding({ ...reply, stderrTail: '' });
    const message = `\`${path} --version\` ${reply.failure ? `could not run: ${reply.failure.message}` : how}`;
    return { ok: false, path, problem: { ...missingAgent(agent, program), message } };
  }
  const found = { path, version: /\d+\.\d+\.\d+\S*/.exec(reply.stdout)?.[0] };
  const isLoggedOut = agent.harness === 'claude' ? isClaudeLoggedOut : isCodexLoggedOut;
  if (!(await isLoggedOut(ask, agent, env))) return { ok: true, ...found };
  return { ok: false, ...found, problem: agentFailure(agent, 'it is not logged in.', 'auth').problem };
}
