import type { Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { Budget, Payer, Spend } from '../../spend.ts';
import type {
  CandidateChoice,
  CandidateOutcome,
  Change,
  Hold,
  Lack,
  LeafInfo,
  ProposedCommand,
  ReviewVerdict,
  RunInfo,
  RunOutcome,
  TaskInfo,
  TaskMessage,
  Wait,
} from './events.ts';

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
  slot: number;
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
  /** Why its work is still only in its workspace. It holds its slot until that is saved. */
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
  /** Its task has failed its checks since. Run again, the task gets new retries and rounds from here on. */
  lapsed?: true;
}

export interface Candidate {
  agent: string;
  /** Its first leaf. */
  leafId: string;
  outcome?: CandidateOutcome;
}

export interface TaskState extends TaskInfo {
  /** `started` covers waiting and running; `taskStatus` tells them apart. `blocked` has a `question`. */
  stage: 'pending' | 'started' | 'blocked' | 'done' | 'failed' | 'skipped' | 'cancelled';
  /** Oldest first. */
  leafIds: string[];
  startedAt?: number;
  endedAt?: number;
  problem?: Problem;
  messages: TaskMessage[];
  /** What its agent, or the task itself if it is an approval, needs a person to answer. */
  question?: string;
  /** A task before it was revised after this one began. */
  stale?: boolean;
  /** Why it was skipped, if that is no obstacle to its dependents: its `when` was false. */
  skipReason?: string;
  /** A group's items, once it has made them. They end its `dependsOn`. */
  itemIds?: string[];
  /** A group has made its list since the run was last resumed for it. */
  listed?: boolean;
  /** Of an item: its group's id, its value, and a name that stays the same wherever it stands in the list. */
  group?: string;
  item?: Json;
  itemKey?: string;
  /** The parsed answer of a task with a schema. */
  value?: Json;
  /** Of a `best_of` task that has started. */
  candidates?: Candidate[];
  choice?: CandidateChoice;
}

export interface Applied {
  id: string;
  at: number;
  taskIds: string[];
  /** The tasks' results that it brought in full. */
  commits: string[];
  /** Results applied earlier that it took back out of the working tree. */
  removed?: string[];
  files: string[];
  branch?: string;
  undone: boolean;
}

/** What the reducer makes of a run's events. Maps, because any text can be an id, `__proto__` too. */
export interface Run {
  info: RunInfo;
  /** A run whose owner died still says `running` here; readers correct that with `abandoned`. */
  status: RunStatus;
  stopping: boolean;
  createdAt: number;
  updatedAt: number;
  /** When a process was at work on it: once from its start, and again from each resume. */
  spells: readonly { from: number; to?: number }[];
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
  warnings: readonly { message: string; taskId?: string; lacks?: Lack }[];
  applies: readonly Applied[];
  /** Present if a person has to approve the run as a whole. `approved` is absent until they have answered. */
  proposal?: { commands: readonly ProposedCommand[]; approved?: boolean };
  problem?: Problem;
  /** What a script returned. */
  result?: Json;
}
