import type { Engine } from '../engine/engine.ts';
import { findRunId } from '../engine/read/read-run.ts';
import { type CommonOptions, currentProject } from './common-options.ts';

export async function resolveRun(engine: Engine, name: string, options: CommonOptions): Promise<string> {
  return findRunId(engine, name, name === 'last' ? await currentProject(options) : undefined);
}

/** For commands about a run's code. Their `last` passes over the planner's runs, which make none. */
export async function resolveResult(engine: Engine, name: string, options: CommonOptions): Promise<string> {
  return findRunId(engine, name, name === 'last' ? await currentProject(options) : undefined, false);
}
