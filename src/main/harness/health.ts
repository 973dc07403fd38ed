import { existsSync } from 'node:fs';
import { basename, isAbsolute, parse, resolve } from 'node:path';
import { type Agent, programOf } from '../../shared/agents/agent.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Payer } from '../../shared/spend.ts';
import { findExecutable, taskEnvironment } from '../process/environment.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { tempFolder } from '../process/temp-folder.ts';
import type { AgentCall, CallOutcome, Env } from './common/call.ts';
import { agentFailure, describeExit, missingAgent } from './common/failures.ts';
import { type CommandResult, runShortCommand } from './common/short-command.ts';
import { DRIVERS } from './registry.ts';
import { runCall } from './run-call.ts';

export interface AgentHealth {
  ok: boolean;
  path?: string;
  version?: string;
  problem?: Problem;
  payer?: Payer;
  warning?: string;
}

const TIMEOUT_MS = 30_000;

/** An ACP agent says whether it is logged in, and which models it has, only when a session is opened. */
async function openSession(agent: Agent, supervisor: Supervisor): Promise<AgentHealth> {
  using temp = tempFolder('check');
  const call: AgentCall = { kind: 'agent', agent, prompt: '', readable: [], dryRun: true };
  const place = { root: temp.dir, cwd: temp.dir, marker: crypto.randomUUID(), env: {}, timeoutS: TIMEOUT_MS / 1000 };
  let outcome: CallOutcome = { text: '' };
  for await (const event of runCall(call, place, supervisor, new AbortController().signal)) {
    if (event.type === 'outcome') outcome = event.outcome;
  }
  const { text, problem } = outcome;
  if (!problem) return { ok: true, version: text || undefined };
  if (problem.code !== 'timeout') return { ok: false, problem };
  const message = `Agent "${agent.name}" did not answer in the Agent Client Protocol.`;
  const next = 'Check that `cmd_template` starts it in that mode, as [opencode, acp] does.';
  return { ok: false, problem: { code: 'agent_error', message, next } };
}

const isRelativePath = (word: string): boolean => basename(word) !== word && !isAbsolute(word);

/** The words of an agent's command that name a file of the project. A task finds those in its clone. */
export function projectFilesOf({ cmd_template = [] }: Agent, folder: string): string[] {
  return cmd_template.filter((word) => isRelativePath(word) && existsSync(resolve(folder, word)));
}

/** Whether an agent is ready to run in `folder`. Calls no model, and does not run a plain program at all. */
export async function probeAgent(declared: Agent, supervisor: Supervisor, folder?: string): Promise<AgentHealth> {
  const files = folder === undefined ? [] : projectFilesOf(declared, folder);
  const located = declared.cmd_template?.map((word) => (files.includes(word) ? resolve(folder ?? '', word) : word));
  const agent = { ...declared, cmd_template: located };
  const env = await taskEnvironment(agent.env);
  const program = programOf(agent);
  // Such a program is in the task's clone, which does not exist yet.
  if (program.includes('{workspace}')) return { ok: true };
  const path = await findExecutable(program, env.PATH);
  if (!path) return { ok: false, problem: missingAgent(agent, program) };
  const { healthCheck } = DRIVERS[agent.harness];
  if (healthCheck === 'find-program') return { ok: true, path };
  if (healthCheck === 'open-session') return { path, ...(await openSession({ ...agent, bin: path }, supervisor)) };

  const request = { file: path, cwd: parse(path).root };
  const ask = (args: string[], more?: Env): Promise<CommandResult> =>
    runShortCommand(supervisor, { ...request, args, env: { ...env, ...more } }, AbortSignal.timeout(TIMEOUT_MS));
  const reply = await ask(['--version']);
  if (reply.code !== 0) {
    const how = reply.stopped ? 'did not answer.' : describeExit({ ...reply, stderrTail: '' });
    const message = `\`${path} --version\` ${reply.failure ? `could not run: ${reply.failure.message}` : how}`;
    return { ok: false, path, problem: { ...missingAgent(agent, program), message } };
  }
  const found = { path, version: /\d+\.\d+\.\d+\S*/.exec(reply.stdout)?.[0] };
  const logIn = await healthCheck(ask, agent, env);
  if (logIn) return { ok: true, ...found, ...logIn };
  return { ok: false, ...found, problem: agentFailure(agent, 'it is not logged in.', 'auth').problem };
}
