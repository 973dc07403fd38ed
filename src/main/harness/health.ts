import { homedir } from 'node:os';
import type { Agent } from '../../shared/agents/agent.ts';
import type { Problem } from '../../shared/problem.ts';
import { findExecutable, taskEnvironment } from '../process/environment.ts';
import type { Exit } from '../process/protocol.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { tailOf } from './bounded-text.ts';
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

/** Each is true only when the CLI says plainly that it has no way to log in. */
const LOGGED_OUT = {
  claude: async (ask: Ask) => parseEvent((await ask('auth', 'status', '--json')).stdout).loggedIn === false,
  codex: async (ask: Ask) => /not logged in/i.test((await ask('login', 'status')).tail),
};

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
    const request = { file: path, args, cwd: homedir(), env, marker: crypto.randomUUID() };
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
  if (!(await LOGGED_OUT[agent.harness](ask))) return { ok: true, ...found };
  return { ok: false, ...found, problem: agentFailure(agent, 'it is not logged in.', 'auth').problem };
}
