import type { Agent } from '../../shared/agents/agent.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { Command } from '../../shared/plan/plan.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Spend } from '../../shared/run/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';

export interface AgentCall {
  kind: 'agent';
  agent: Agent;
  prompt: string;
  /** Enforced by the CLI where it can be, else added to the prompt. The caller validates the answer. */
  schema?: JsonObject;
  /** A session to continue, with what the journal says it has spent so far. */
  session?: { id: string; spent: Spend };
  /** Folders outside the workspace that hold files which the prompt names. */
  readable: string[];
  /** Dollars after which a CLI that knows its cost stops by itself, with `budget`. Claude tells its cost only at the end. */
  maxUsd?: number;
  /** For an ACP agent: stops short of the prompt, and answers with the agent's version. */
  dryRun?: true;
}

export interface CommandCall {
  kind: 'command';
  command: Command;
}

/** One run of an agent CLI or a command. Plain JSON. */
export type Call = AgentCall | CommandCall;

/** Where and how a call runs. */
export interface CallPlace {
  /** The top of the clone, or of the user's repository. */
  root: string;
  /** `root`, or the opened subfolder in it. */
  cwd: string;
  /** The value of FANFOLD_ATTEMPT, by which the call's processes are found. */
  marker: string;
  /** Added to the environment: FANFOLD_RUN, FANFOLD_TASK and FANFOLD_SLOT. */
  env: Record<string, string>;
  timeoutS: number;
  /** `root` is a clone of Fanfold's, so a sandboxed agent may write to its `.git`. Never set for the user's folder. */
  isClone?: boolean;
}

export interface CallOutcome {
  /** The answer; after a failure, what had been said so far. */
  text: string;
  /** Absent on success. `cancelled` when the signal ended the call. */
  problem?: Problem;
  sessionId?: string;
  /** This call's own, priced. Absent when a model may have been called and no usage can be found. */
  spend?: Spend;
  /** With `rate_limit`: when the CLI says that the limit lifts, in milliseconds since 1970. */
  retryAt?: number;
  /** The CLI does not know the session that it was asked to continue. */
  sessionLost?: true;
}

export type CallEvent =
  | { type: 'transcript'; records: TranscriptRecord[] }
  | { type: 'session'; sessionId: string }
  /** This call's spend so far. `closing`: the model has given its answer, so stopping it now saves nothing. */
  | { type: 'spend'; spend: Spend; closing: boolean }
  | { type: 'warning'; message: string }
  /** Always last, and only once every process of the call is gone. */
  | { type: 'outcome'; outcome: CallOutcome };
