import type { FenceSettings } from '../agents/agent.ts';
import { LOCAL } from '../agents/pools.ts';
import type { Json, JsonObject } from '../json.ts';
import type { Budget } from '../spend.ts';
import { mergeBudget } from '../spend.ts';

export type Isolation = 'worktree' | 'none';

/** A string for the shell, or an argv list. */
export type Command = string | string[];

interface TaskBase {
  id: string;
  role?: string;
  /** Includes the task that `continue` names. */
  depends_on: string[];
  isolation: Isolation;
  runs_on?: string;
  required: boolean;
  timeout_s?: number;
  /** A list, or a template that gives one. */
  for_each?: string | Json[];
  when?: string;
  verify?: Command;
  protect?: string[];
}

export interface AgentTask extends TaskBase {
  kind: 'agent';
  prompt: string;
  agent: string;
  schema?: JsonObject;
  /** A looser schema that is enough for an answer to count. Only the planner's own task has one. */
  accepts?: JsonObject;
  continue?: string;
  reserve_tokens?: number;
  retries?: number;
  /** `rounds` is the most reviews of one result. */
  review?: { agent?: string; rounds: number };
  /** The agent of each candidate. `agent` is then the first. */
  best_of?: string[];
  /** An agent, `me` or `smallest`. Set whenever `best_of` is. */
  judge?: string;
}

export interface CommandTask extends TaskBase {
  kind: 'command';
  run: Command;
}

export interface ApprovalTask extends TaskBase {
  kind: 'approval';
  /** The question. */
  approval: string;
}

export type Task = AgentTask | CommandTask | ApprovalTask;

/** What a run needs besides its tasks. A script's run has these too. The fence's are those for commands. */
export interface RunSettings extends FenceSettings {
  budget: Budget;
  concurrency: number;
  /** The pool for the tasks that name none, and for `verify`. */
  runs_on?: string;
  on_rate_limit: 'wait' | 'fail';
  /** A ref to start from. Without it, a snapshot of the working tree. */
  base?: string;
  setup?: Command;
  setup_inputs?: string[];
  copy: string[];
  /** For the merged result of the whole run. `retries` is how often the coder may try to mend that. */
  verify?: Command;
  retries?: number;
  /** Who mends it, if not the coder. */
  mender?: string;
  /** For every `verify` of the run. */
  protect?: string[];
}

/** A checked plan with its defaults filled in. Keys are spelled as in the file. */
export interface Plan extends RunSettings {
  name?: string;
  args: JsonObject;
  context_limit: number;
  tasks: Task[];
  /** The editor's node positions, by task id. */
  layout: Record<string, [x: number, y: number]>;
}

export const DEFAULT_AGENT = 'coder';
export const DEFAULT_CONCURRENCY = 4;
export const DEFAULT_CONTEXT_LIMIT = 2000;

/** `over` replaces what it names. */
export function settingsOf(
  plan: Plan,
  over: Partial<Pick<RunSettings, 'budget' | 'concurrency' | 'runs_on' | 'mender'>> = {},
): RunSettings {
  const { budget, concurrency, on_rate_limit, base, setup, setup_inputs, copy, fence, writable } = plan;
  const { verify, retries, protect } = plan;
  return {
    budget: mergeBudget(budget, over.budget),
    concurrency: over.concurrency ?? concurrency,
    runs_on: over.runs_on ?? (plan.runs_on === LOCAL ? undefined : plan.runs_on),
    on_rate_limit,
    base,
    setup,
    setup_inputs,
    copy,
    verify,
    retries,
    mender: over.mender ?? plan.mender,
    protect,
    fence,
    writable,
  };
}
