import { realpath, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { toProblem } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { describeRepository } from '../../git/describe-repository.ts';
import { findRepository } from '../../git/repository.ts';

/** The repository that holds `dir`, and `dir` itself as a real path. */
export async function locateProject(dir: string): Promise<Pick<Project, 'top' | 'folder'>> {
  const { top, prefix } = await findRepository(dir);
  return { top, folder: resolve(top, prefix) };
}

/** The same for a script, whose calls in place need no repository. Outside one, the folder is its own top. */
export async function locateFolder(dir: string): Promise<Pick<Project, 'top' | 'folder'>> {
  try {
    return await locateProject(dir);
  } catch (error) {
    const isFolder = (await stat(dir).catch(() => undefined))?.isDirectory();
    if (!isFolder || toProblem(error).code !== 'not_a_repository') throw error;
    const folder = await realpath(dir);
    return { top: folder, folder };
  }
}

export async function describeProject(dir: string): Promise<Project> {
  const { top, folder } = await locateProject(dir);
  return { top, folder, name: basename(top), ...(await describeRepository(top)) };
}
