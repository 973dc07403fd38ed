import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import type { Fields } from '../../shared/json.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Payer } from '../../shared/spend.ts';
import { findExecutable, taskEnvironment } from '../process/environment.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { AgentCall, CallOutcome } from './call.ts';
import { codexSettings } from './codex-settings.ts';
import { parseEvent, textOf } from './event-fields.ts';
import { agentFailure, describeEnding, missingAgent } from './failures.ts';
import { programOf } from './generic.ts';
import { claudePayer, codexPayer, withoutDeclinedKey } from './payers.ts';
import { runCall } from './run-call.ts';
import { type Reply, runShortCommand } from './short-command.ts';

export interface AgentHealth {
  ok: boolean;
  path?: string;
  version?: string;
  problem?: Problem;
  payer?: Payer;
  warning?: string;
}

const PATIENCE_MS = 30_000;

type Ask = (args: string[], env?: Record<string, string>) => Promise<Reply>;

/** Nothing if it is logged out. */
type LogIn = Pick<AgentHealth, 'payer' | 'warning'> | undefined;

async function claudeLogIn(ask: Ask, agent: Agent, env: Record<string, string>): Promise<LogIn> {
  const status = async (more: Record<string, string>): Promise<Fields> =>
    parseEvent((await ask(['auth', 'status', '--json'], more)).stdout);
  const { loggedIn, apiKeySource } = await status(withoutDeclinedKey(env, agent.env));
  if (!loggedIn) return loggedIn === false ? undefined : {};
  const payer = claudePayer(textOf(apiKeySource), env);
  const hidesSubscription =
    apiKeySource === 'ANTHROPIC_API_KEY' &&
    !agent.env.ANTHROPIC_API_KEY &&
    (await status({ ANTHROPIC_API_KEY: '' })).authMethod === 'claude.ai';
  const warning =
    'ANTHROPIC_API_KEY is billed instead of your Claude subscription. To use that, unset it, or decline it under /config in Claude Code.';
  return { payer, ...(hidesSubscription && { warning }) };
}

async function codexLogIn(ask: Ask, { args }: Agent, env: Record<string, string>): Promise<LogIn> {
  const { provider } = codexSettings({ root: '/', cwd: '/' }, env, args);
  const payer = codexPayer(provider, env);
  // `login status` knows only of OpenAI's own log-in, which a key or another provider makes needless.
  if (env.CODEX_API_KEY || provider !== 'openai') return { payer };
  return /not logged in/i.test((await ask(['login', 'status'])).tail) ? undefined : { payer };
}

/** An ACP agent says whether it is logged in, and which models it has, only when a session is opened. */
async function openSession(agent: Agent, supervisor: Supervisor): Promise<AgentHealth> {
  const dir = await mkdtemp(join(tmpdir(), 'fanfold-check-'));
  const call: AgentCall = { kind: 'agent', agent, prompt: '', readable: [], dryRun: true };
  const place = { root: dir, cwd: dir, marker: crypto.randomUUID(), env: {}, timeoutS: PATIENCE_MS / 1000 };
  try {
    let outcome: CallOutcome = { text: '' };
    for await (const event of runCall(call, place, supervisor, new AbortController().signal)) {
      if (event.type === 'outcome') outcome = event.outcome;
    }
    const { text, problem } = outcome;
    if (!problem) return { ok: true, version: text || undefined };
    const silence = {
      code: 'agent_error',
      message: `Agent "${agent.name}" did not answer in the Agent Client Protocol.`,
      next: 'Check that `cmd_template` starts it in that mode, as [opencode, acp] does.',
    } as const;
    return { ok: false, problem: problem.code === 'timeout' ? silence : problem };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** Whether an agent is ready to run. Calls no model, and does not run a generic agent at all. */
export async function probeAgent(agent: Agent, supervisor: Supervisor): Promise<AgentHealth> {
  const env = await taskEnvironment(agent.env);
  const program = programOf(agent);
  // Such a program is in the task's clone, which does not exist yet.
  if (program.includes('{workspace}')) return { ok: true };
  const path = await findExecutable(program, env.PATH);
  if (!path) return { ok: false, problem: missingAgent(agent, program) };
  if (agent.harness === 'generic') return { ok: true, path };
  if (agent.harness === 'acp') return { path, ...(await openSession({ ...agent, bin: path }, supervisor)) };

  const ask: Ask = (args, more) =>
    runShortCommand(
      supervisor,
      { file: path, args, cwd: parse(path).root, env: { ...env, ...more } },
      AbortSignal.timeout(PATIENCE_MS),
    );
  const reply = await ask(['--version']);
  if (reply.code !== 0) {
    const how = reply.stopped ? 'did not answer.' : describeEnding({ ...reply, stderrTail: '' });
    const message = `\`${path} --version\` ${reply.failure ? `could not run: ${reply.failure.message}` : how}`;
    return { ok: false, path, problem: { ...missingAgent(agent, program), message } };
  }
  const found = { path, version: /\d+\.\d+\.\d+\S*/.exec(reply.stdout)?.[0] };
  const logIn = await (agent.harness === 'claude' ? claudeLogIn : codexLogIn)(ask, agent, env);
  if (logIn) return { ok: true, ...found, ...logIn };
  return { ok: false, ...found, problem: agentFailure(agent, 'it is not logged in.', 'auth').problem };
}
