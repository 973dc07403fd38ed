// What a front end and an owner's process say to each other. It is plain JSON, with absolute paths.

import type { PromptImage } from '../../shared/agents/images.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { RunSettings } from '../../shared/plan/plan.ts';
import type { PromptOptions } from '../../shared/plan/prompts.ts';
import type { Drafting } from '../../shared/planner/drafting.ts';
import type { Problem } from '../../shared/problem.ts';
import type { PullLink, Round } from '../../shared/run/model/pull.ts';
import type { RunInfo } from '../../shared/run/model/spec.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import type { Budget } from '../../shared/spend.ts';

export interface Reuse {
  runId: string;
  /** Start from the working tree as it is now, not from that run's base. */
  rebase?: boolean;
}

/** An agent in a chat, which asks over MCP. */
export interface Coordinator {
  /** Default: the plan's name. */
  goal?: string;
  allowCommands: boolean;
}

export interface PlanStart {
  kind: 'plan';
  folder: string;
  file: string;
  args?: Record<string, string>;
  maxTasks?: number;
  /** These three replace the plan's own. */
  budget?: Budget;
  concurrency?: number;
  runs_on?: string;
  reuse?: Reuse;
  coordinator?: Coordinator;
  /** The approvals that the person answers in advance. */
  approve?: string[];
  /** Who mends a merged result that fails, if not the coder. */
  mender?: string;
}

/** The issue that a run resolves, or the pull request on whose branch it works. */
export interface Origin {
  issue?: RunInfo['issue'];
  name?: string;
  pull?: { link: PullLink; number: number; url: string; head: string };
}

export interface PromptsStart extends PromptOptions {
  kind: 'prompts';
  folder: string;
  prompts: string[];
  origin?: Origin;
  images?: PromptImage[];
}

/** A new run that goes on from an earlier one, on the working tree as it is now. */
export interface FollowUpStart {
  kind: 'follow_up';
  runId: string;
  /** Whose session it continues. Default: `taskToFollow`. */
  taskId?: string;
  message: string;
  images?: PromptImage[];
  /** Replaces the limits that it names. */
  budget?: Budget;
}

export interface RoundAsk {
  /** The task whose session it continues. Absent if no agent has worked on the branch. */
  from?: { runId: string; taskId: string };
  role: string;
  prompt: string;
  news: string;
  /** The places of the earlier asks that it waits for. */
  after: number[];
}

/** A round of fixes to a pull request, which begins on the commit `start`. */
export interface RoundStart {
  kind: 'round';
  round: Round;
  start: string;
  asks: RoundAsk[];
  budget: Budget;
}

export interface ScriptStart extends Partial<RunSettings> {
  kind: 'script';
  folder: string;
  /** Absent under `runWorkflow`. */
  file?: string;
  name?: string;
  args: JsonObject;
  reuse?: Reuse;
}

export interface PlannerStart extends Pick<Drafting, 'goal' | 'maxTasks' | 'out'> {
  kind: 'planner';
  folder: string;
  agent: string;
  budget: Budget;
}

/** A new run that fits the result of these tasks to the working tree as it is now. */
export interface RedoStart {
  kind: 'redo';
  runId: string;
  taskIds: string[];
  /** As if everything were ticked. */
  all?: boolean;
  /** Replaces the limits that it names. */
  budget?: Budget;
}

/** A new run of the same tasks on the working tree as it is now, which takes over the finished work. */
export interface AgainStart {
  kind: 'again';
  runId: string;
}

export type Start =
  PlanStart | ScriptStart | PlannerStart | RedoStart | PromptsStart | FollowUpStart | RoundStart | AgainStart;

/** A command to a run that had no owner when it was sent. */
export interface Delivery {
  kind: 'command';
  runId: string;
  command: RunCommand;
  coordinator?: Coordinator;
}

export type ToOwner =
  /** If `isAttached`, the owner ends when the sender does. */
  { type: 'own'; home: string; request: Start | Delivery; isAttached: boolean } | { type: 'interrupt' };

export type OwnerAnswer =
  /** `running`: the owner stays until the run ends. `done`: nothing was left to run. `owned_elsewhere`: another owner came first. */
  | { type: 'running' | 'done' | 'owned_elsewhere'; runId: string }
  /** The request was refused or, after `running`, the journal failed. */
  | { type: 'failed'; problem: Problem };

export interface WorkerRequest {
  home: string;
  pool: string;
  name: string;
  slots: number;
}

/** After `leave` it finishes what it has. After `stop` it ends that too. */
export type ToWorker = ({ type: 'serve' } & WorkerRequest) | { type: 'leave' | 'stop' };

export type FromWorker = { type: 'said'; line: string } | { type: 'failed'; problem: Problem };
