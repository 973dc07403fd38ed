// Turns what a CLI said, or how it ended, into a problem with a next step.
import type { Agent } from '../../shared/agents/agent.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Exit } from '../process/protocol.ts';
import { SUPERVISOR_LOST } from '../process/protocol.ts';
import type { Ending, Failure } from './adapter.ts';
import { headOf } from './bounded-text.ts';
import type { Call } from './call.ts';
import { type Kind, kindOf, kindOfNotice, refusesConversation } from './failure-kinds.ts';
import { retryTime } from './retry-time.ts';

const MAX_WORDS = 4000;
/** What npm prints after a usage error: a line about the command, and then all of its options. */
const NPM_HELP = /^npm (?:error|ERR!) .*\nnpm (?:error|ERR!) ?\nnpm (?:error|ERR!) Usage:[\s\S]*/m;

const ADVICE = {
  claude: {
    install: 'Install Claude Code (`npm install -g @anthropic-ai/claude-code`), or set `bin` to its path.',
    logIn: 'Run `claude auth login`, or check ANTHROPIC_API_KEY.',
  },
  codex: {
    install: 'Install Codex (`npm install -g @openai/codex`), or set `bin` to its path.',
    logIn: 'Run `codex login`, or check the API key of its model provider.',
  },
  acp: {
    install: 'Install it, or correct the first word of `cmd_template`.',
    logIn: 'Log in with that program (for OpenCode, `opencode auth login`), or check its API key.',
  },
  generic: {
    install: 'Install it, or correct the first word of `cmd_template`.',
    logIn: 'Log in to that program, or check its API key.',
  },
};

export function agentFailure(agent: Agent, said: string, kind: Kind = kindOf(said)): Failure {
  const words = headOf(said.trim(), MAX_WORDS);
  const who = `Agent "${agent.name}"`;
  switch (kind) {
    case 'auth': {
      const next = ADVICE[agent.harness].logIn;
      return { problem: { code: kind, message: `${who} could not authenticate: ${words}`, next } };
    }
    case 'billing': {
      const next = 'Add credit to that account, or log in to another.';
      return { problem: { code: 'auth', message: `${who} has no credit left: ${words}`, next } };
    }
    case 'outage': {
      const next = 'Resume the run once the provider is back. Its work so far is kept.';
      return { problem: { code: kind, message: `${who} got no reply from its provider: ${words}`, next } };
    }
    case 'rate_limit': {
      const retryAt = retryTime(words, Date.now());
      const next = 'Wait until the limit lifts, or use another agent.';
      return { problem: { code: kind, message: `${who} hit a limit: ${words}`, next }, ...(retryAt && { retryAt }) };
    }
    case 'agent_error': {
      const next = 'Read its transcript, and check its settings with `fanfold doctor`.';
      return { problem: { code: kind, message: `${who} failed: ${words}`, next } };
    }
  }
}

/** For a request to the model that failed. `said` may have more than the `words` that are shown. */
export function apiFailure(agent: Agent, words: string, said: string, kind: Kind = kindOf(said, true)): Failure {
  const isRefused = kind === 'agent_error' && refusesConversation(said);
  return { ...agentFailure(agent, words, kind), ...(isRefused && { sessionRefused: true }) };
}

/** For a success in which no tokens were used. */
export function hollowAnswer(agent: Agent, answer: string, hasModelSpoken: boolean): Failure | undefined {
  const kind = kindOfNotice(answer.trim());
  if (kind) return agentFailure(agent, answer, kind);
  if (hasModelSpoken) return undefined;
  const { problem } = agentFailure(agent, `no model was called. ${answer}`, 'agent_error');
  return { problem: { ...problem, next: 'Check the hooks and settings of its CLI, then resume the run.' } };
}

export function lostSession(agent: Agent, words: string): Failure {
  const { problem } = agentFailure(agent, words, 'agent_error');
  return { problem: { ...problem, next: 'Run the task again in a new session.' }, sessionLost: true };
}

/** "exited with status 3", with the last of its output. */
export function describeEnding({ code, signal, tail, firstError }: Ending): string {
  const how = code === null ? `was ended by ${signal ?? 'a signal'}` : `exited with status ${code}`;
  const end = tail.replace(NPM_HELP, '').trim();
  const cause = firstError?.replace(NPM_HELP, '').trim() ?? '';
  // Help or a long log can push the cause out of the end, which may then even begin in the middle of that help.
  const shown = tail.includes(firstError?.split('\n', 1)[0] ?? '')
    ? end
    : firstError?.includes('EUSAGE')
      ? cause
      : `${cause}\n…\n${end}`;
  return shown ? `${how}:\n${shown}` : `${how}.`;
}

export function missingAgent(agent: Agent, file: string, why = 'was not found'): Problem {
  const message = `Agent "${agent.name}" needs the program "${file}", which ${why}.`;
  return { code: 'agent_missing', message, next: ADVICE[agent.harness].install };
}

/** For a CLI that ended without the final event that it owes. */
export function silentFailure(agent: Agent, file: string, ending: Ending): Failure {
  // The status of a script whose interpreter, such as node, is not on PATH.
  if (ending.code === 127) {
    const { problem } = agentFailure(agent, `"${file}" ${describeEnding(ending)}`, 'agent_error');
    return { problem: { ...problem, code: 'agent_missing', next: 'Install what it needs, or add that to PATH.' } };
  }
  const words = `it ${ending.code === 0 ? 'gave no answer and ' : ''}${describeEnding(ending)}`;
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
    return {
      code: 'agent_error',
      message: `The prompt for agent "${call.agent.name}" does not fit in a command-line argument.`,
      next: 'In `cmd_template`, use {prompt_file} instead of {prompt}, or neither, which sends it to stdin.',
    };
  }
  return agentFailure(call.agent, `"${file}" could not start: ${message}`, 'agent_error').problem;
}
