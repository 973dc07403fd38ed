import type { Agent } from '../../shared/agents/agent.ts';
import type { Attempt } from '../../shared/run/model/state.ts';
import type { Repositories } from '../executor/executor.ts';
import type { Recorder } from '../journal/recorder.ts';
import type { Engine } from '../storage/engine.ts';
import type { LeafRequest } from './leaf-request.ts';

/** What a task's recipe needs of the run's owner. */
export interface TaskContext {
  engine: Engine;
  recorder: Recorder;
  repositories: Repositories;
  /** With the values of their `env`, which the journal never holds. */
  agents: readonly Agent[];
  /** Aborts when the whole run is to stop. */
  signal: AbortSignal;
  /** The attempt that finished this leaf: the one on record, or a new one. Throws if the leaf fails. */
  runLeaf(request: LeafRequest, signal: AbortSignal): Promise<Attempt>;
}
