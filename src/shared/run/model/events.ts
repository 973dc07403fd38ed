import type { FenceSettings, PublicAgent } from '../../agents/agent.ts';
import type { Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { Budget, ModelCost, Payer, Spend } from '../../spend.ts';
import type { Carried, EditEffects, HeldEdit, RunEdit } from './edits.ts';
import type { PullFact } from './pull.ts';
import type { ProposedCommand, RunInfo, TaskSpec } from './spec.ts';

/** What a finished task hands on. A group or an approval names no leaf. */
export interface TaskResult {
  /** The leaf whose answer stands. */
  answerLeaf?: string;
  /** The leaf whose code stands. It is an earlier one if the answer had to be restated. */
  codeLeaf?: string;
  /** The parsed answer of a task with a schema. */
  value?: Json;
}

/** What a task needs from a person: an answer to its agent, a yes or no, or a winner among its candidates. */
export type WaitingFor =
  | {
      kind: 'answer' | 'approval';
      question: string;
      /** A hash of all that an approval is of. */
      about?: string;
    }
  | { kind: 'choice' };

/** From a person to a task's agent. */
export interface TaskMessage {
  id: string;
  text: string;
  /** The one candidate that it is for. Otherwise it is for all. */
  candidate?: number;
  /** From here on, the task's agent may use the network. */
  network?: true;
}

export interface LeafInfo {
  /** A hash of everything that decides the result, so that the same work has the same id. */
  id: string;
  taskId: string;
  /** A `retry` follows a failed `verify`, and a `rework` a `review` that sent the patch back. */
  purpose: 'task' | 'repair' | 'revision' | 'retry' | 'rework' | 'verify' | 'review' | 'judge';
  /** The leaf of purpose `task` that it follows from. */
  origin?: string;
  /** The leaf whose answer it restates to fit a schema. */
  repairs?: string;
  /** The leaf whose result it verifies or reviews. */
  checks?: string;
  /** Which of a `best_of` task's candidates it belongs to, from 1. */
  candidate?: number;
  /** What a `verify` runs, for showing. */
  command?: string;
  /** The message that a revision carries. */
  messageId?: string;
  agent?: string;
  /** The repository, and the commit in its store, that an isolated leaf's task starts from. */
  start?: { project: string; commit: string; conflicts?: string[] };
  /** The session that it continues. */
  continues?: string;
  /** It holds the work that is carried under this key, in place of that leaf. */
  carries?: { key: string; insteadOf: string };
}

/** Why a leaf is not at work. */
export type Wait =
  | { reason: 'slot' | 'max_parallel' | 'session' }
  /** `needs_usd` is there if it is the dollars that are short. */
  | { reason: 'budget'; needs: number; needs_usd?: number }
  | { reason: 'rate_limit' | 'outage'; until: number }
  /** Its attempt is under way, and held up by a worker, Temporal or the exchange. */
  | { reason: 'pool'; message: string };

/** No call of an agent is launched until then. */
export interface Hold {
  until: number;
  /** In the provider's words. */
  reason: string;
  code: 'rate_limit' | 'outage';
  /** Long enough for a `fallback` to take over. */
  isLong?: true;
}

/** The code that an isolated attempt left behind. */
export interface Change {
  commit: string;
  /** Changed since the task's start. */
  files: string[];
  /** Relative to the run's folder, or empty when nothing changed. */
  patch: string;
  kept?: Kept;
}

/** What an attempt left that belongs in no patch. Each is a commit in the store. */
export interface Kept {
  /** Holds the new ignored files. */
  ignored?: string;
  /** Present if the agent left stashes or branches, or moved to another commit. */
  git?: {
    /** Holds the files of its `.git`. */
    dir: string;
    /** Its files as they were on disk, and the commit that its branch began on. */
    left?: { files: string; anchor: string };
  };
}

/** Something that a task lacked, and that a person can grant in one step. */
export type Lack = 'network';

export interface ReviewVerdict {
  accepted: boolean;
  reasons: string;
}

/** How a candidate came out of its work and its checks. */
export interface CandidateOutcome {
  /** Why it dropped out. */
  problem?: Problem;
  value?: Json;
  added: number;
  removed: number;
  /** The files that it changed and a dependency wrote, and those that are `guarded`. */
  flagged: string[];
  /** The tests, settings of a test runner and protected files that it changed. Only a person may let it win. */
  guarded?: string[];
}

export interface CandidateChoice {
  candidate: number;
  /** `default`: no other was left. */
  by: 'judge' | 'person' | 'smallest' | 'default';
  reasons?: string;
}

/** What a leaf brings along from an earlier run. */
export interface ReusedLeaf {
  /** Every attempt, because the transcript refers to them by number. The last one finished the leaf. */
  attempts: {
    agent?: string;
    sessionId?: string;
    workspace?: string;
    worker?: string;
    text?: string;
    problem?: Problem;
  }[];
  /** What its session had spent by the end of that run, which a CLI's running total includes. */
  sessionSpend: Spend;
  verdict?: ReviewVerdict;
  taskFailedChecks?: true;
}

/** A task's result that a working tree or a branch has received. */
export interface LandedResult {
  taskId: string;
  commit: string;
  /** Some of its files or hunks did not come. */
  isPart?: true;
}

/** One apply. */
export interface Landed {
  applyId: string;
  /** The tasks that it was for, and the paths that it wrote. */
  taskIds: string[];
  files: string[];
  /** How many files that is, if a rename counts once. */
  count: number;
  branch?: string;
  /** `branch` is a remote's. */
  isPush?: true;
  /** The snapshot that it was made on, which tells a script's repositories apart. */
  base: string;
  /** All that the working tree or the branch has of the run after it. */
  results: LandedResult[];
  /** The same as a tree: `base` with that work and no edit of the user's. Without one, it is the merge of `results`. */
  tree?: string;
}

/** What a `verify` command made of one tree. */
export interface Verdict {
  command: string;
  passed: boolean;
  /** The end of what it printed. */
  output: string;
  tree: string;
  /** The selection in that tree, without the user's own edits. */
  selection: string;
}

export type RunOutcome = 'completed' | 'failed' | 'cancelled' | 'interrupted' | 'waiting';

/** Facts, in the past tense. An attempt's events belong to its leaf's latest attempt. */
export type RunFact =
  | { type: 'run.created'; info: RunInfo }
  | { type: 'run.snapshotted'; project: string; commit: string }
  /** Nothing of the run starts before a person has approved these. */
  | { type: 'run.proposed'; commands: ProposedCommand[] }
  | { type: 'run.decided'; approved: boolean }
  | {
      type: 'run.resumed';
      budget: Budget;
      agents: PublicAgent[];
      reopened: string[];
      fence?: FenceSettings;
      runsOn?: string;
    }
  | { type: 'run.raised'; budget: Budget }
  /** Another process found that its owner had died, perhaps long ago. */
  | { type: 'run.orphaned' }
  /** `untilResume`: it is about the result as it stands, so a resume drops it. */
  | { type: 'run.warned'; message: string; taskId?: string; lacks?: Lack; untilResume?: true }
  /** The repository's folder has another name now. */
  | { type: 'run.moved'; from: string; to: string }
  | { type: 'run.stopping'; outcome: 'cancelled' | 'interrupted' }
  | { type: 'run.ended'; outcome: RunOutcome; problem?: Problem; result?: Json }
  | ({ type: 'run.applied' } & Landed)
  | { type: 'run.undone'; applyId: string }
  /** A person wants it off their list, until it is resumed. */
  | { type: 'run.dismissed' }
  /** `whole` is there if the tree is the merged result of the whole run, which its owner tested. */
  | ({ type: 'run.verified'; whole?: { runs: number; failures: number } } & Verdict)
  | PullFact
  | ({ type: 'agent.held'; agent: string } & Hold)
  /** The agent is logged out or has no credit. It is not launched again until a resume, a retry or a message. */
  | { type: 'agent.stopped'; agent: string; problem: Problem }
  | { type: 'agent.billed'; agent: string; payer: Payer }
  /** A task that the run has already takes the new spec, and keeps its state. */
  | { type: 'tasks.added'; tasks: TaskSpec[] }
  /** A new version of the graph. The tasks `outdated` lose their results and come again, mostly from the record. */
  | { type: 'graph.edited'; edit: RunEdit; effects: EditEffects; outdated: string[] }
  | { type: 'graph.held'; held: HeldEdit }
  /** The edit that was held has been answered. */
  | { type: 'graph.released' }
  /** A person gives these up, or takes that back. */
  | { type: 'graph.skipped'; taskIds: string[]; isSkipped: boolean; outdated: string[] }
  | { type: 'graph.declined'; proposals: string[] }
  /** By `carryKey`. */
  | { type: 'graph.carried'; work: [key: string, work: Carried][] }
  | { type: 'tasks.reopened'; taskIds: string[] }
  /** `inputs`, here and below, is what `inputsHash` gave at that moment. */
  | { type: 'task.started'; taskId: string; inputs: string }
  /** A person has asked for it to stop. It ends once its processes have. */
  | { type: 'task.stopping'; taskId: string }
  | { type: 'task.revised'; taskId: string; message: TaskMessage; reopened: string[] }
  /** A group's list. The same group can get a new one after a resume. */
  | { type: 'task.expanded'; taskId: string; items: Json[]; inputs: string }
  /** Its `when` was false. */
  | { type: 'task.omitted'; taskId: string; reason: string; inputs: string }
  | { type: 'task.waiting'; taskId: string; waitingFor: WaitingFor }
  | { type: 'task.finished'; taskId: string; result: TaskResult }
  | { type: 'task.ended'; taskId: string; status: 'failed' | 'skipped' | 'cancelled'; problem: Problem }
  | { type: 'candidates.entered'; taskId: string; candidates: { agent: string; leafId: string }[] }
  | { type: 'candidate.ended'; taskId: string; candidate: number; outcome: CandidateOutcome }
  /** `result` is there if the task was done already, and replaces the one that it had. */
  | { type: 'task.chosen'; taskId: string; choice: CandidateChoice; reopened: string[]; result?: TaskResult }
  /** Its result is again the one at this place of its `results`. With `withdraws`, the later messages can be sent again. */
  | { type: 'task.restored'; taskId: string; index: number; reopened: string[]; withdraws?: true }
  | { type: 'leaf.reviewed'; leafId: string; verdict: ReviewVerdict }
  | { type: 'leaf.requested'; leaf: LeafInfo }
  | ({ type: 'leaf.reused'; leafId: string; change?: Change } & ReusedLeaf)
  /** Its task starts from another commit with the same files now, and its code has been put on that. */
  | { type: 'leaf.rebased'; leafId: string; start: string; commit: string }
  | { type: 'leaf.waiting'; leafId: string; wait?: Wait }
  /** `agent` is there if it is not the leaf's own, but one that has taken over. */
  | {
      type: 'attempt.reserved';
      leafId: string;
      tokens: number;
      usd?: number;
      sessionId?: string;
      agent?: string;
      pool?: string;
    }
  | { type: 'attempt.launched'; leafId: string; workspace: string; from?: string; worker?: string }
  /** Its processes are gone, and its work is yet to be captured. */
  | { type: 'attempt.exited'; leafId: string }
  | { type: 'attempt.session'; leafId: string; sessionId: string }
  /** The session of the leaf's latest attempt is lost, or refused. Its work goes on in a new one. */
  | { type: 'session.abandoned'; leafId: string }
  | { type: 'attempt.spent'; leafId: string; spend: Spend }
  | { type: 'attempt.answered'; leafId: string; text: string }
  | {
      type: 'attempt.ended';
      leafId: string;
      spend: Spend;
      costs?: ModelCost[];
      problem?: Problem;
      partialText?: string;
      change?: Change;
      unsaved?: Problem;
    }
  /** The attempt of this number was given up as lost, and its worker has since reported `more`. */
  | { type: 'attempt.charged'; leafId: string; number: number; more: Spend }
  /** The work that it had left `unsaved`. `problem` replaces the one that it ended with. */
  | { type: 'attempt.saved'; leafId: string; problem?: Problem; change?: Change };

export type LandingFact =
  Extract<RunFact, { type: 'run.applied' | 'run.undone' | 'run.verified' | 'run.warned' }> | PullFact;

export function runWarning(message: string): RunFact {
  return { type: 'run.warned', message };
}

/** `at` is in milliseconds since 1970. */
export type RunEvent = RunFact & { at: number };

/** A batch of a run's events, as a reader gets them. */
export interface RunUpdate {
  events: RunEvent[];
  /** Where to ask from next. */
  position: number;
  /** Further events are waiting. */
  more: boolean;
  /** No living process owns the run. If its events say `running`, it was interrupted. */
  hasNoOwner: boolean;
}
