// Turns what a CLI said, or how it ended, into a problem with a next step.
import type { Agent } from '../../shared/agents/agent.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Exit } from '../process/protocol.ts';
import { SUPERVISOR_LOST } from '../process/protocol.ts';
import type { Ending, Failure } from './adapter.ts';
import { headOf } from './bounded-text.ts';
import type { Call } from './call.ts';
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

const STATUS = '(?:status|http|error|code)(?: code)?\\W{1,3}';
const RATE_LIMIT = new RegExp(
  [
    `${STATUS}429\\b`,
    'too many requests',
    'rate[ _-]?limited\\b|rate_limit_error|insufficient_quota|resource_exhausted',
    '(?:rate[ _-]?limit|usage[ _]limit|quota)\\b.{0,40}\\b(?:exceeded|reached|hit|spent|exhausted|used up|resets?|try again|retry)',
    'rate_limit_exceeded|usage_limit_reached',
    "(?:exceed(?:ed)?|reached|hit|spent|exhausted|out of) (?:[\\w'’]+ ){0,3}(?:rate[ -]?limit|usage limit|quota)",
    'hit your (?:\\w+ )?limit',
  ].join('|'),
  'i',
);
const AUTH = new RegExp(
  `${STATUS}401\\b|401 unauthorized|not logged in|(?:invalid|incorrect|missing)[ _-](?:x-)?api[ _-]key|api key (?:is )?(?:not valid|invalid|missing)|failed to authenticate|authentication[ _](?:failed|error)|(?:log|sign) in again|please run /login|missing environment variable`,
  'i',
);

type Kind = 'auth' | 'rate_limit' | 'agent_error';

export function kindOf(words: string): Kind {
  // "Disk quota exceeded" is the file system's.
  if (RATE_LIMIT.test(words.replace(/dis[kc] quota/gi, ''))) return 'rate_limit';
  return AUTH.test(words) ? 'auth' : 'agent_error';
}

export function agentFailure(agent: Agent, said: string, kind: Kind = kindOf(said)): Failure {
  const words = headOf(said.trim(), MAX_WORDS);
  const who = `Agent "${agent.name}"`;
  switch (kind) {
    case 'auth': {
      const next = ADVICE[agent.harness].logIn;
      return { problem: { code: kind, message: `${who} could not authenticate: ${words}`, next } };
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
