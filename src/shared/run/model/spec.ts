// What a run and its tasks are asked to do.

import type { PublicAgent } from '../../agents/agent.ts';
import type { JsonObject } from '../../json.ts';
import type { RunSettings, Task } from '../../plan/plan.ts';
import type { PlannedCommand } from '../../plan/stored.ts';
import type { Drafting } from '../../planner/drafting.ts';
import type { Budget, Spend } from '../../spend.ts';
import type { Round } from './pull.ts';

/** Where a run's tasks come from. With `plan` they are all added at the start, and a `script` adds them as it goes. */
export type RunSource = { kind: 'plan'; file?: string } | { kind: 'script'; file?: string; hash: string };

/** All that is known of a run when it starts. */
export interface RunInfo {
  id: string;
  name: string;
  /** The top folder of the repository. */
  project: string;
  /** The folder that was opened: `project`, or one inside it. */
  folder: string;
  /** What `folder` was before the repository was renamed. A script's calls are known by it. */
  firstFolder?: string;
  source: RunSource;
  /** What a plan's `{{args.…}}` stand for, or what a script is called with. */
  args: JsonObject;
  settings: RunSettings;
  /** How many characters of each dependency's answer go into a prompt. */
  contextLimit: number;
  agents: PublicAgent[];
  /** Present if the run is the planner's: its result is a plan, not code. */
  drafting?: Drafting;
  /** The run whose finished leaves this one takes over. */
  reuses?: string;
  /** For a redo or a follow-up: an earlier run's change, which tasks find in their files. `to` has markers in `conflicts`. */
  carries?: { runId?: string; from: string; to: string; conflicts?: string[] };
  /** For a follow-up. `thread` is the first run of its chain, and `before` its snapshot less the work of that chain. */
  follows?: { runId: string; taskId: string; thread: string; before: string };
  /** It works on a pull request's branch, which is its `base`, and not on the person's files. */
  isOnPull?: true;
  round?: Round;
  /** The issue that its pull request closes. `repo` is `owner/name`. */
  issue?: { number: number; repo: string };
  written?: Written;
  /** The approvals that a person answered in advance. */
  approved?: string[];
  /** Present if an agent started the run over MCP. `planDigest` is of the plan file's text at that moment. */
  coordinator?: { goal: string; planDigest: string };
}

/** Something that a coordinator's plan would execute, as a person is shown it. */
export type ProposedCommand = Pick<PlannedCommand, 'source' | 'purpose' | 'command'>;

/** One `wf.code` call of a script. */
export interface ScriptCall {
  /** These three find the call again when the script is replayed: what it asked, from which parallel branch, and how often. */
  hash: string;
  branch: string;
  occurrence: number;
  /** What its processes get as FANFOLD_TASK. */
  label: string;
  phase?: string;
  /** Its folder, from the run's. */
  workspace?: string;
  /** The session that it continues. */
  sessionId?: string;
}

/** All that a task is to do, whether it comes from a plan, a script or Fanfold itself. */
export type TaskSpec = Task & {
  /** Its prompt and its `verify` have no templates. */
  literal?: true;
  call?: ScriptCall;
  /** Who added it, if it is not the plan's. An update leaves it alone, unless the file has come to have it. */
  added?: 'person' | 'proposal' | 'fanfold';
  /** It mends the merged result of the other tasks. The plan's `verify` starts it, and the scheduler does not. */
  mends?: true;
  /** Files in the run's folder of images, which go with its prompt. */
  images?: string[];
  followUp?: FollowUp;
};

/** What a task knows of the task in an earlier run that it follows. */
export interface FollowUp {
  /** Absent if that left none. */
  session?: { id: string; spent: Spend; worker?: string };
  /** What was asked and answered, for an agent that does not have the session. */
  told: string;
  /** How the files differ from what the agent last saw. */
  news: string;
}

/** What the plan's file said where a command line could say otherwise, so that an update can tell which has changed. */
export interface Written {
  budget: Budget;
  concurrency: number;
  runs_on?: string;
  /** The `--arg` values, and `--max-tasks`. */
  args: Record<string, string>;
  maxTasks?: number;
}
