import type { FenceSettings, PublicAgent } from '../../agents/agent.ts';
import type { Json, JsonObject } from '../../json.ts';
import type { Isolation, Plan, RunSettings } from '../../plan/plan.ts';
import type { PlannedCommand } from '../../plan/stored.ts';
import type { Drafting } from '../../planner/drafting.ts';
import type { Problem } from '../../problem.ts';
import type { Budget, ModelCost, Payer, Spend } from '../../spend.ts';

/** Where a run's tasks come from. */
export type RunSource =
  { kind: 'plan'; file?: string; plan: Plan } | { kind: 'script'; file?: string; args: JsonObject; hash: string };

/** All that is known of a run when it starts. */
export interface RunInfo {
  id: string;
  name: string;
  /** The top folder of the repository. */
  project: string;
  /** The folder that was opened: `project`, or one inside it. */
  folder: string;
  source: RunSource;
  settings: RunSettings;
  agents: PublicAgent[];
  /** Present if the run is the planner's: its result is a plan, not code. */
  drafting?: Drafting;
  /** The run whose finished leaves this one takes over. */
  reuses?: string;
  /** For a redo: an earlier run's change, which its task finds merged into its files. */
  carries?: { from: string; to: string };
  /** Present if an agent started the run over MCP. `planDigest` is of the plan file's text at that moment. */
  coordinator?: { goal: string; planDigest: string };
}

/** Something that a coordinator's plan would execute, as a person is shown it. */
export type ProposedCommand = Pick<PlannedCommand, 'source' | 'purpose' | 'command'>;

export interface TaskInfo {
  id: string;
  /** Absent for a command or an approval. */
  agent?: string;
  /** It has no leaves: it is `blocked` on its question until a person approves or rejects. */
  approval?: true;
  /** It is a group: `for_each` makes its items once its dependencies have finished. */
  forEach?: true;
  role?: string;
  phase?: string;
  dependsOn: string[];
  isolation: Isolation;
  required: boolean;
  /** For a script's call: what it asked and from which parallel branch, to find it again on replay. */
  call?: { hash: string; branch: string; occurrence: number };
}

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
}

/** Why a leaf has not started. */
export type Wait =
  | { reason: 'slot' | 'max_parallel' | 'session' }
  /** `needs_usd` is there if it is the dollars that are short. */
  | { reason: 'budget'; needs: number; needs_usd?: number }
  | { reason: 'rate_limit' | 'outage'; until: number };

/** No call of an agent is launched until then. */
export interface Hold {
  until: number;
  /** In the provider's words. */
  reason: string;
  /** Absent in journals before format 3, where it was always a rate limit. */
  code?: 'rate_limit' | 'outage';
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
  /** The files that it changed and a dependency wrote. */
  flagged: string[];
}

export interface CandidateChoice {
  candidate: number;
  /** `default`: no other was left. */
  by: 'judge' | 'person' | 'smallest' | 'default';
  reasons?: string;
}

/** What a leaf brings along from an earlier run. */
export interface ReusedLeaf {
  /** All of them, because its transcript numbers them. The last one finished it. */
  attempts: { agent?: string; sessionId?: string; workspace?: string; text?: string; problem?: Problem }[];
  /** What its session had spent by the end of that run, which a CLI's running total includes. */
  sessionSpend: Spend;
  verdict?: ReviewVerdict;
  lapsed?: true;
}

export type RunOutcome = 'completed' | 'failed' | 'cancelled' | 'interrupted' | 'waiting';

/** Facts, in the past tense. An attempt's events belong to its leaf's latest attempt. */
export type RunFact =
  | { type: 'run.created'; info: RunInfo }
  | { type: 'run.snapshotted'; project: string; commit: string }
  /** Nothing of the run starts before a person has approved these. */
  | { type: 'run.proposed'; commands: ProposedCommand[] }
  | { type: 'run.decided'; approved: boolean }
  | { type: 'run.resumed'; budget: Budget; agents: PublicAgent[]; reopened: string[]; fence?: FenceSettings }
  | { type: 'run.raised'; budget: Budget }
  /** Another process found that its owner had died, perhaps long ago. */
  | { type: 'run.orphaned' }
  | { type: 'run.warned'; message: string; taskId?: string; lacks?: Lack }
  /** The repository's folder has another name now. */
  | { type: 'run.moved'; from: string; to: string }
  | { type: 'run.stopping' }
  | { type: 'run.ended'; outcome: RunOutcome; problem?: Problem; result?: Json }
  /** `commits` are the tasks' results that it brought in full: none, if only some files or hunks were chosen. */
  | {
      type: 'run.applied';
      applyId: string;
      taskIds: string[];
      commits: string[];
      removed?: string[];
      files: string[];
      branch?: string;
    }
  | { type: 'run.undone'; applyId: string }
  | ({ type: 'agent.held'; agent: string } & Hold)
  /** It is not launched again until a person has the run, or a task, go on. */
  | { type: 'agent.stopped'; agent: string; problem: Problem }
  | { type: 'agent.billed'; agent: string; payer: Payer }
  | { type: 'tasks.added'; tasks: TaskInfo[] }
  | { type: 'tasks.reopened'; taskIds: string[] }
  | { type: 'task.started'; taskId: string }
  | { type: 'task.revised'; taskId: string; message: TaskMessage; stale: string[]; reopened: string[] }
  /** A group's list. The same group can get a new one after a resume. */
  | { type: 'task.expanded'; taskId: string; items: Json[] }
  /** Its `when` was false. */
  | { type: 'task.skipped'; taskId: string; reason: string }
  | { type: 'task.blocked'; taskId: string; question: string }
  | { type: 'task.finished'; taskId: string; value?: Json }
  | { type: 'task.ended'; taskId: string; status: 'failed' | 'skipped' | 'cancelled'; problem: Problem }
  | { type: 'candidates.entered'; taskId: string; candidates: { agent: string; leafId: string }[] }
  | { type: 'candidate.ended'; taskId: string; candidate: number; outcome: CandidateOutcome }
  /** It waits for a person to choose among its candidates. */
  | { type: 'task.undecided'; taskId: string }
  | { type: 'task.chosen'; taskId: string; choice: CandidateChoice; stale: string[]; reopened: string[] }
  | { type: 'leaf.reviewed'; leafId: string; verdict: ReviewVerdict }
  | { type: 'leaf.requested'; leaf: LeafInfo }
  | ({ type: 'leaf.reused'; leafId: string; change?: Change } & ReusedLeaf)
  | { type: 'leaf.waiting'; leafId: string; wait: Wait }
  /** `agent` is there if it is not the leaf's own, but one that has taken over. */
  | {
      type: 'attempt.reserved';
      leafId: string;
      tokens: number;
      usd?: number;
      slot: number;
      sessionId?: string;
      agent?: string;
    }
  | { type: 'attempt.launched'; leafId: string; workspace: string; from?: string }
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
  /** The work that it had left `unsaved`. `problem` replaces the one that it ended with. */
  | { type: 'attempt.saved'; leafId: string; problem?: Problem; change?: Change };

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
  abandoned: boolean;
}
