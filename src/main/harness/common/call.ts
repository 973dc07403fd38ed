import type { Agent } from '../../../shared/agents/agent.ts';
import type { PromptImage } from '../../../shared/agents/images.ts';
import type { JsonObject } from '../../../shared/json.ts';
import type { Command } from '../../../shared/plan/plan.ts';
import type { Problem } from '../../../shared/problem.ts';
import type { Lack } from '../../../shared/run/model/events.ts';
import type { ModelCost, Payer, Spend } from '../../../shared/spend.ts';
import type { TranscriptRecord } from '../../../shared/transcript.ts';
import type { FenceRules } from '../../process/fence-rules.ts';
import type { Moves } from '../../process/repoint.ts';

export type Env = Record<string, string>;

export interface AgentCall {
  kind: 'agent';
  agent: Agent;
  prompt: string;
  images?: PromptImage[];
  /** Enforced by the CLI where it can be, else added to the prompt. The caller validates the answer. */
  schema?: JsonObject;
  /** A session to continue, with what the journal says it has spent so far. */
  session?: { id: string; spent: Spend };
  /** Folders outside the workspace that hold files which the prompt names. */
  readable: string[];
  /** A limit in dollars. A CLI that tracks its cost fails with `budget` before the first request beyond it. */
  maxUsd?: number;
  /** For pricing a model that the catalogue lacks. */
  earlierCosts?: ModelCost[];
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
  env: Env;
  timeoutS: number;
  /** Present if `root` is a clone of Fanfold's. */
  source?: CloneSource;
  /** Absent where the call runs without a fence. */
  fence?: Pick<FenceRules, 'readOnly' | 'writable'>;
  /** The paths that `writable` names. */
  opened?: string[];
  /** The `env` of each of the run's agents. Any command may print their secrets, so all are masked. */
  secretsOf?: Env[];
}

/** The repository that a clone was made of. */
export interface CloneSource {
  top: string;
  /** Its main worktree, by which the CLIs know a project. */
  main: string;
  /** Maps paths in the user's repository to paths in the clone. */
  moves: Moves;
  /** Folders of the repository that a Python environment outside it has on its import path. */
  pythonPath: string[];
}

export interface CallOutcome {
  /** The answer; after a failure, what had been said so far. */
  text: string;
  /** Absent on success. `cancelled` when the signal ended the call. */
  problem?: Problem;
  sessionId?: string;
  /** What this call alone spent. Absent when a model has replied and no usage can be found. */
  spend?: Spend;
  costs?: ModelCost[];
  /** With `rate_limit`: when the CLI says that the limit lifts, in milliseconds since 1970. */
  retryAt?: number;
  /** The CLI does not know the session that it was asked to continue. */
  sessionLost?: true;
  /** The provider rejects the session's contents, for example as too long. */
  sessionRefused?: true;
  /** With `budget`: the limit was one in the agent's own arguments. */
  isOwnLimit?: true;
  /** With a failure: a tool had finished before it, so the attempt made progress. */
  madeProgress?: true;
}

export type CallEvent =
  | { type: 'transcript'; records: TranscriptRecord[] }
  | { type: 'session'; sessionId: string }
  /** This call's spend so far. `closing`: the model has given its answer, so stopping it now saves nothing. */
  | { type: 'spend'; spend: Spend; closing: boolean }
  | { type: 'warning'; message: string; lacks?: Lack }
  | { type: 'payer'; payer: Payer }
  /** The call has succeeded, though some of its processes are still running. */
  | { type: 'answered'; outcome: CallOutcome }
  /** Always last, and only once every process of the call is gone. */
  | { type: 'outcome'; outcome: CallOutcome };
