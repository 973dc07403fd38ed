import type { Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { Budget, Payer, Spend } from '../../spend.ts';
import type { Carried, EditEffects, HeldEdit } from './edits.ts';
import type {
  CandidateChoice,
  CandidateOutcome,
  Change,
  Hold,
  Lack,
  Landed,
  LeafInfo,
  ReviewVerdict,
  RunOutcome,
  TaskMessage,
  TaskResult,
  Verdict,
  Wait,
  WaitingFor,
} from './events.ts';
import type { Pull } from './pull.ts';
import type { ProposedCommand, RunInfo, TaskSpec } from './spec.ts';

export type RunStatus = RunOutcome | 'running';

/** One launch of a leaf. */
export interface Attempt {
  /** When it joined the queue at the gate. */
  queuedAt: number;
  reservedAt: number;
  reservedTokens: number;
  reservedUsd?: number;
  /** The agent that had taken over from the leaf's own. */
  agent?: string;
  /** Where it was sent, and who took it. Both are absent on the owner's machine. */
  pool?: string;
  worker?: string;
  launchedAt?: number;
  workspace?: string;
  /** The commit that its workspace held at launch. */
  from?: string;
  sessionId?: string;
  isSessionOver?: true;
  /** So far, or in all once it has ended. */
  spend: Spend;
  exitedAt?: number;
  answeredAt?: number;
  /** The answer, or what it had said when it failed. */
  text?: string;
  endedAt?: number;
  problem?: Problem;
  change?: Change;
  /** Why its work is still only in its workspace. The workspace is kept until that is saved. */
  unsaved?: Problem;
}

/** One agent call or command. */
export interface Leaf extends LeafInfo {
  requestedAt: number;
  wait?: Wait;
  attempts: Attempt[];
  verdict?: ReviewVerdict;
  /** Present if it was taken over from an earlier run, at no cost. */
  reused?: { sessionSpend: Spend };
  /** Its task used up its retries or rounds after this leaf. When the task is run again, it gets new ones from here. */
  taskFailedChecks?: true;
}

export interface Candidate {
  agent: string;
  /** Its first leaf. */
  leafId: string;
  outcome?: CandidateOutcome;
}

/** Where a task stands. */
export type TaskStage =
  | { stage: 'pending' }
  /** At work, or queued at the gate. `taskStatus` tells the two apart. */
  | {
      stage: 'started';
      isStopping?: true;
      /** An edit has overtaken it. It is pending again once it has ended, which `now` hastens. */
      outdated?: 'now' | 'later';
    }
  | { stage: 'waiting'; waitingFor: WaitingFor }
  | { stage: 'done'; result: TaskResult }
  /** `skipped`: a task that it needs failed or was stopped. `withRun`: it was cancelled because the whole run stopped. */
  | { stage: 'failed' | 'cancelled' | 'skipped'; problem: Problem; withRun?: boolean }
  /** Its `when` was false, or it is an item that a shorter list left over. Its dependents go on without it. */
  | { stage: 'omitted'; reason: string; isLeftOver?: true };

/** What a task keeps from one stage to the next. */
export interface TaskRecord {
  id: string;
  /** An item has its group's. */
  spec: TaskSpec;
  /** In the order in which they were last asked for. */
  leafIds: string[];
  messages: TaskMessage[];
  startedAt?: number;
  endedAt?: number;
  /** The `inputsHash` that it last began with. See `isStale`. */
  inputs?: string;
  /** A group's items, once it has made them. A resume has it make them again, and until then they are not current. */
  list?: { items: string[]; isCurrent: boolean };
  /** Present for an item. `key` stays the same wherever the value stands in the list. */
  item?: { group: string; value: Json; key: string };
  /** Of a `best_of` task that has started. */
  candidates?: Candidate[];
  choice?: CandidateChoice;
  /** Each result that it has finished with. The last one stands until another does. */
  results?: PastResult[];
  /** The messages of a revision that a person stopped. */
  withdrawn?: TaskMessage[];
  /** A person has given it up. It is omitted when its turn comes, so that its dependents wait for what came before it. */
  isSkipped?: boolean;
  /** An edit has taken it out. It stays in the run, omitted, since what it cost is part of that. */
  isRemoved?: boolean;
  /** What a person has said yes to, for an approval. */
  approved?: string;
}

/** A task as it stood when it finished. */
export interface PastResult extends Pick<TaskRecord, 'messages' | 'inputs' | 'candidates' | 'choice'> {
  result: TaskResult;
}

export type TaskState = TaskRecord & TaskStage;

export interface Applied extends Landed {
  at: number;
  undone: boolean;
}

/** What the reducer makes of a run's events. Maps, because any text can be an id, `__proto__` too. */
export interface Run {
  info: RunInfo;
  /** A run whose owner died still says `running` here; readers correct that with `abandoned`. */
  status: RunStatus;
  /** How it is to end, once its agents have. */
  stopping?: 'cancelled' | 'interrupted';
  createdAt: number;
  updatedAt: number;
  /** When a process was at work on it: once from its start, and again from each resume. */
  periods: readonly { from: number; to?: number }[];
  budget: Budget;
  /** The base commit of each repository, by its top folder. */
  bases: ReadonlyMap<string, string>;
  tasks: ReadonlyMap<string, TaskState>;
  leaves: ReadonlyMap<string, Leaf>;
  /** Leaves with an attempt under way. */
  inFlight: ReadonlySet<string>;
  /** What ended attempts spent; `spendOf` adds those in flight. */
  settledSpend: Spend;
  /** Agents that met a rate limit or an outage. */
  holds: ReadonlyMap<string, Hold>;
  /** Agents that are logged out or have no credit. */
  stoppedAgents: ReadonlyMap<string, Problem>;
  payers: ReadonlyMap<string, Payer>;
  warnings: readonly { message: string; taskId?: string; lacks?: Lack; untilResume?: true }[];
  applies: readonly Applied[];
  /** Oldest first. */
  verdicts: readonly Verdict[];
  /** The plan's `verify` on the merged result. `isCurrent` is false once a task's result may have changed. */
  whole?: Verdict & { runs: number; failures: number; isCurrent: boolean };
  /** Present if a person has to approve the run as a whole. `approved` is absent until they have answered. */
  proposal?: { commands: readonly ProposedCommand[]; approved?: boolean };
  /** The edits of its graph, oldest first. Their count is its version. */
  edits: readonly { id: string; effects: EditEffects }[];
  /** The tasks as the plan's file last gave them. */
  planned?: readonly TaskSpec[];
  held?: HeldEdit & { at: number };
  /** The keys of the proposals that a person has accepted or declined. */
  answeredProposals: ReadonlySet<string>;
  carried: ReadonlyMap<string, Carried>;
  /** Its branch on a remote, which the later runs of its thread share. */
  pull?: Pull;
  isDismissed?: true;
  problem?: Problem;
  /** What a script returned. */
  result?: Json;
}
