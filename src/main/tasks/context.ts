import type { Agent } from '../../shared/agents/agent.ts';
import type { Recorder } from '../journal/recorder.ts';
import type { Gate } from '../owner/gate.ts';
import type { SpendHistory } from '../owner/spend-history.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Engine } from '../storage/engine.ts';

/** What the owner of a live run has at hand. */
export interface RunContext {
  engine: Engine;
  recorder: Recorder;
  gate: Gate;
  history: SpendHistory;
  supervisor: Supervisor;
  /** With the values of their `env`, which the journal never holds. */
  agents: readonly Agent[];
  /** Start cut-short leaves over instead of continuing their sessions. */
  fresh: boolean;
  /** Aborts when the whole run is to stop. */
  signal: AbortSignal;
  /** One for each started task, by its id. */
  taskStoppers: Map<string, AbortController>;
}
