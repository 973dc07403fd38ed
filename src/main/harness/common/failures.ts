// Turns what a CLI said, or how it ended, into a problem with a next step.

import { type Agent, programOf } from '../../../shared/agents/agent.ts';
import { HARNESSES } from '../../../shared/agents/harnesses.ts';
import { type Problem, withAdvice } from '../../../shared/problem.ts';
import { remedy } from '../../../shared/remedy.ts';
import { type Exit, SUPERVISOR_LOST } from '../../process/protocol.ts';
import type { Failure, ProcessEnd } from './adapter.ts';
import { headOf } from './bounded-text.ts';
import type { Call } from './call.ts';
import { type FailureKind, kindOf, kindOfNotice, REFUSED_CONVERSATION } from './failure-kinds.ts';
import { retryTime } from './retry-time.ts';

const MAX_WORDS = 4000;
/** What npm prints after a usage error: a line about the command, and then all of its options. */
const NPM_HELP = /^npm (?:error|ERR!) .*\nnpm (?:error|ERR!) ?\nnpm (?:error|ERR!) Usage:[\s\S]*/m;

export function agentFailure(agent: Agent, said: string, kind: FailureKind = kindOf(said)): Failure {
  const words = headOf(said.trim(), MAX_WORDS);
  const wordings: Record<FailureKind, [happened: string, next?: string]> = {
    auth: ['could not authenticate', HARNESSES[agent.harness].advice.logIn],
    billing: ['has no credit left', 'Add credit to that account, or log in to another.'],
    outage: ['got no reply from its provider', 'Resume the run once the provider is back. Its work so far is kept.'],
    rate_limit: ['hit a limit', 'Wait until the limit lifts, or use another agent.'],
    agent_error: ['failed'],
  };
  const [happened, next] = wordings[kind];
  const message = `Agent "${agent.name}" ${happened}: ${words}`;
  const retryAt = kind === 'rate_limit' && retryTime(words, Date.now());
  const advice = next ? { next } : remedy({ kind: 'check_agent' });
  return { problem: { code: kind === 'billing' ? 'auth' : kind, message, ...advice }, ...(retryAt && { retryAt }) };
}

/** An `agent_error` with a more specific next step than the usual one. */
export function agentError(agent: Agent, said: string, next: string): Failure {
  return { problem: withAdvice(agentFailure(agent, said, 'agent_error').problem, next) };
}

/** For a request to the model that failed. `words` is shown to the user, and the fuller `said` is classified. */
export function apiFailure(agent: Agent, words: string, said: string, kind: FailureKind = kindOf(said, true)): Failure {
  const isRefused = kind === 'agent_error' && REFUSED_CONVERSATION.test(said);
  return { ...agentFailure(agent, words, kind), ...(isRefused && { sessionRefused: true }) };
}

/** Checks a reported success that used no tokens: its answer may be an error notice, or no model was called. */
export function emptyTurnFailure(agent: Agent, answer: string, hasModelSpoken: boolean): Failure | undefined {
  const kind = kindOfNotice(answer.trim());
  if (kind) return agentFailure(agent, answer, kind);
  if (hasModelSpoken) return undefined;
  const next = 'Check the hooks and settings of its CLI, then resume the run.';
  return agentError(agent, `no model was called. ${answer}`, next);
}

export function lostSession(agent: Agent, words: string): Failure {
  return { ...agentError(agent, words, 'Run the task again in a new session.'), sessionLost: true };
}

/** "exited with status 3", with the last of its output. */
export function describeExit({ code, signal, tail, firstError }: ProcessEnd): string {
  const how = code === null ? `was ended by ${signal ?? 'a signal'}` : `exited with status ${code}`;
  const end = tail.replace(NPM_HELP, '').trim();
  const cause = firstError?.replace(NPM_HELP, '').trim() ?? '';
  // Help text or a long log can push the first error out of the tail. That error is then shown too.
  const causeFirst = firstError?.includes('EUSAGE') ? cause : `${cause}\n…\n${end}`;
  const shown = tail.includes(firstError?.split('\n', 1)[0] ?? '') ? end : causeFirst;
  return shown ? `${how}:\n${shown}` : `${how}.`;
}

export function missingAgent(agent: Agent, file: string, why = 'was not found'): Problem {
  const message = `Agent "${agent.name}" needs the program "${file}", which ${why}.`;
  const next = HARNESSES[agent.harness].advice.install ?? 'Install it, or correct the first word of `cmd_template`.';
  return { code: 'agent_missing', message, next };
}

/** For a CLI that ended without printing its final event. */
export function exitFailure(agent: Agent, ending: ProcessEnd): Failure {
  // The status of a script whose interpreter, such as node, is not on PATH.
  if (ending.code === 127) {
    const { problem } = agentFailure(agent, `"${programOf(agent)}" ${describeExit(ending)}`, 'agent_error');
    return { problem: { ...problem, code: 'agent_missing', next: 'Install what it needs, or add that to PATH.' } };
  }
  const words = `it ${ending.code === 0 ? 'gave no answer and ' : ''}${describeExit(ending)}`;
  return agentFailure(agent, words, kindOf(ending.stderrTail));
}

/** For a process that could not start, or was lost with its supervisor. */
export function launchProblem(call: Call, file: string, { code, message }: NonNullable<Exit['failure']>): Problem {
  if (code === SUPERVISOR_LOST) return { code: 'interrupted', message, next: 'Resume the run.' };
  if (code === 'FENCE') {
    const next = 'Correct `writable` if it names that path, or turn the fence off with `fence: false`.';
    return { code: 'fence', message: `The fence could not be put up: ${message}`, next };
  }
  const why = { ENOENT: 'was not found', ENOTDIR: 'was not found', EACCES: 'is not executable' }[code];
  if (call.kind === 'command') {
    const reason = code === 'E2BIG' ? 'was given more text than a command line holds' : why;
    const next = code === 'E2BIG' ? 'Pass the text in a file.' : 'Check the command, and that its program is on PATH.';
    return { code: 'command', message: `The program "${file}" ${reason ?? `could not start: ${message}`}.`, next };
  }
  if (why) return missingAgent(call.agent, file, why);
  const inArgument = call.agent.cmd_template?.some((word) => word.includes('{prompt}'));
  if (inArgument && (code === 'E2BIG' || code === 'ENAMETOOLONG' || call.prompt.includes('\0'))) {
    const next = 'In `cmd_template`, use {prompt_file} instead of {prompt}, or neither, which sends it to stdin.';
    const message = `The prompt for agent "${call.agent.name}" does not fit in a command-line argument.`;
    return { code: 'agent_error', message, next };
  }
  return agentFailure(call.agent, `"${file}" could not start: ${message}`, 'agent_error').problem;
}
