import { type Remedy, remedy } from './remedy.ts';

/** Why a task did not finish. These are public: they appear in `--json` output. */
export type TaskErrorCode =
  | 'budget'
  | 'timeout'
  | 'agent_missing'
  | 'agent_error'
  | 'auth'
  | 'rate_limit'
  | 'outage'
  | 'schema'
  | 'verify'
  | 'review'
  | 'command'
  | 'setup'
  | 'conflict'
  | 'rejected'
  | 'dependency'
  | 'cancelled'
  | 'interrupted'
  | 'blocked'
  | 'fence'
  | 'worker'
  | 'workspace';

/** Why an action was not taken. */
export type ActionErrorCode =
  | 'bad_input'
  | 'invalid_plan'
  | 'unknown_agent'
  | 'not_a_repository'
  | 'not_found'
  | 'refused'
  | 'script'
  | 'git'
  | 'forge'
  | 'journal'
  | 'internal';

export type ErrorCode = TaskErrorCode | ActionErrorCode;

/** An error as plain data, for the journal, IPC and JSON output. */
export interface Problem {
  code: ErrorCode;
  /** What happened and why. */
  message: string;
  /** What to do about it, for a person to read. No code looks into this or into `message`. */
  next?: string;
  /** The same as data, if a front end has a way of its own to do it. */
  remedy?: Remedy;
  /** The files concerned, for a conflict or a refused apply. */
  files?: string[];
  /** For a refused apply: what is wrong with each of the first of those files. */
  refusals?: { path: string; reason: string }[];
}

export class FanfoldError extends Error {
  override name = 'FanfoldError';
  readonly code: ErrorCode;
  readonly next: string | undefined;
  readonly remedy: Remedy | undefined;
  readonly files: string[] | undefined;
  readonly refusals: Problem['refusals'];

  constructor(code: ErrorCode, details: Omit<Problem, 'code'> & { cause?: unknown }) {
    super(details.message, { cause: details.cause });
    this.code = code;
    this.next = details.next;
    this.remedy = details.remedy;
    this.files = details.files;
    this.refusals = details.refusals;
  }
}

/** A task named an agent that no configuration layer declares. */
export class RouterError extends FanfoldError {
  override name = 'RouterError';

  constructor(agent: string, known: readonly string[]) {
    super('unknown_agent', {
      message: `Unknown agent "${agent}". Known agents: ${known.join(', ')}.`,
      next: 'Use one of those, or declare it under `agents:` in .flow.yaml.',
    });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toProblem(error: unknown, fallback: ErrorCode = 'internal'): Problem {
  if (!(error instanceof FanfoldError)) return { code: fallback, message: messageOf(error) };
  const { code, message, next, remedy, files, refusals } = error;
  return {
    code,
    message,
    ...(next && { next }),
    ...(remedy && { remedy }),
    ...(files && { files }),
    ...(refusals && { refusals }),
  };
}

/** The error again, on the far side of a process boundary. */
export function fromProblem(problem: Problem): FanfoldError {
  if (problem.code !== 'unknown_agent') return new FanfoldError(problem.code, problem);
  return Object.assign(new RouterError('', []), { message: problem.message });
}

/** The message and its next step, as one text. */
export function describeProblem({ message, next }: Problem): string {
  if (!next) return message;
  return `${message}${message.includes('\n') ? '\n' : ' '}${next}`;
}

export function refused(message: string, next?: string | Remedy): Problem {
  return { code: 'refused', message, ...(typeof next === 'object' ? remedy(next) : { next }) };
}

/** Whether it is one of these errors of the system, such as ENOENT. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

export function notWritten(file: string, cause: unknown, next: string): FanfoldError {
  return new FanfoldError('refused', { message: `Could not write ${file}: ${messageOf(cause)}.`, next, cause });
}

/** What `work` returns, or undefined if it throws. */
export function ignoringErrors<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** The work was done, and `verify` or `review` did not pass it. */
export function isOfChecks({ code }: Problem): boolean {
  return code === 'verify' || code === 'review';
}

export const STOPPED: Problem = { code: 'cancelled', message: 'Stopped.' };

/** The problem with more specific advice, which every front end shows as it is. */
export function withAdvice({ remedy: _, ...problem }: Problem, next: string): Problem {
  return { ...problem, next };
}
