import { toProblem } from '../../../shared/problem.ts';
import { followMove } from '../../project/repository/moved-project.ts';
import { locateProject } from '../../project/repository/project.ts';
import { findRunId } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';

/** The repository that `--repo` names or that we are in, with the runs that it had under another name. */
export async function projectWithRuns(
  engine: Engine,
  options: CommonOptions,
  runId?: string,
): Promise<string | undefined> {
  const top = await currentProject(options);
  if (top) await followMove(engine, top, options.repo === undefined ? undefined : runId);
  return top;
}

async function resolve(engine: Engine, name: string, options: CommonOptions, drafting?: boolean): Promise<string> {
  if (name === 'last') return findRunId(engine, name, await projectWithRuns(engine, options), drafting);
  const runId = await findRunId(engine, name, undefined, drafting);
  // A run can be named from anywhere, also from a folder that git cannot open.
  await projectWithRuns(engine, options, runId).catch(() => undefined);
  return runId;
}

export function resolveRun(engine: Engine, name: string, options: CommonOptions): Promise<string> {
  return resolve(engine, name, options);
}

/** For commands about a run's code. Their `last` passes over the planner's runs, which make none. */
export function resolveResult(engine: Engine, name: string, options: CommonOptions): Promise<string> {
  return resolve(engine, name, options, false);
}

/** The repository that `--repo` names or that we are in. Outside any, and with no `--repo`, none. */
export async function currentProject({ repo }: CommonOptions): Promise<string | undefined> {
  try {
    return (await locateProject(repo ?? '.')).top;
  } catch (error) {
    if (repo === undefined && toProblem(error).code === 'not_a_repository') return undefined;
    throw error;
  }
}
