import { toProblem } from '../../shared/problem.ts';
import type { Engine } from '../engine/engine.ts';
import { findRunId } from '../engine/read-run.ts';

/** The options that every command takes. */
export interface CommonOptions {
  repo?: string;
  json?: boolean;
}

/** The repository that `--repo` names or that we are in. Outside any, and with no `--repo`, none. */
export async function currentProject({ repo }: CommonOptions): Promise<string | undefined> {
  const { locateProject } = await import('../engine/project.ts');
  try {
    return (await locateProject(repo ?? '.')).top;
  } catch (error) {
    if (repo === undefined && toProblem(error).code === 'not_a_repository') return undefined;
    throw error;
  }
}

export async function resolveRun(engine: Engine, name: string, options: CommonOptions): Promise<string> {
  return findRunId(engine, name, name === 'last' ? await currentProject(options) : undefined);
}

/** For commands about a run's code. Their `last` passes over the planner's runs, which make none. */
export async function resolveResult(engine: Engine, name: string, options: CommonOptions): Promise<string> {
  return findRunId(engine, name, name === 'last' ? await currentProject(options) : undefined, false);
}
