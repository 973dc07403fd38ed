import type { Agent } from '../../shared/agents/agent.ts';
import type { Json } from '../../shared/json.ts';
import type { Problem } from '../../shared/problem.ts';
import type { RunOutcome } from '../../shared/run/model/events.ts';
import type { Script } from '../../shared/run/views/workflow.ts';
import type { Recorder } from '../journal/recorder.ts';
import type { TaskContext } from '../tasks/context.ts';
import type { Executors } from './executors.ts';
import type { Gate } from './gate.ts';
import type { SpendHistory } from './spend-history.ts';

/** What the owner of a live run has at hand. */
export interface RunContext extends TaskContext {
  executors: Executors;
  /** Resolves once the leaf has no attempt under way that an earlier owner sent to a worker. The signal stops that. */
  awaitAdopted(leafId: string, signal: AbortSignal): Promise<void>;
  gate: Gate;
  history: SpendHistory;
  /** Start cut-short leaves over instead of continuing their sessions. */
  fresh: boolean;
}

/** The part of it that is there before a run goes on, and is enough to end an attempt. */
export type Holding = Pick<RunContext, 'engine' | 'recorder' | 'repositories' | 'executors'>;

export interface RunEnding {
  outcome: RunOutcome;
  problem?: Problem;
  result?: Json;
}

/** Runs a plan's tasks, or a script. */
export type RunBody = (context: RunContext) => Promise<RunEnding>;

export interface OwnerOptions {
  /** A function to play in this process, in place of a script's file. */
  script?: Script;
}

/** A run that is on record as running, with all that it takes to carry it out. */
export interface ReadyRun {
  recorder: Recorder;
  agents: readonly Agent[];
  body: RunBody;
  fresh?: boolean;
}
