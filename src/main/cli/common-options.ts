import { toProblem } from '../../shared/problem.ts';

/** The options that every command takes. */
export interface CommonOptions {
  repo?: string;
  json?: boolean;
}

/** The repository that `--repo` names or that we are in. Outside any, and with no `--repo`, none. */
export async function currentProject({ repo }: CommonOptions): Promise<string | undefined> {
  const { locateProject } = await import('../engine/project/project.ts');
  try {
    return (await locateProject(repo ?? '.')).top;
  } catch (error) {
    if (repo === undefined && toProblem(error).code === 'not_a_repository') return undefined;
    throw error;
  }
}
