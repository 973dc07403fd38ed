import { basename, resolve } from 'node:path';
import type { Project } from '../../shared/project.ts';
import { describeRepository, findRepository } from '../git/repository.ts';

/** The repository that holds `dir`, and `dir` itself as a real path. */
export async function locateProject(dir: string): Promise<Pick<Project, 'top' | 'folder'>> {
  const { top, prefix } = await findRepository(dir);
  return { top, folder: resolve(top, prefix) };
}

export async function describeProject(dir: string): Promise<Project> {
  const { top, folder } = await locateProject(dir);
  return { top, folder, name: basename(top), ...(await describeRepository(top)) };
}
