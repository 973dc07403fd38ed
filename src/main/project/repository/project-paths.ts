// Which files of a project a page, a coordinator or a link may lead to.
import { realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';

export const PLAN_FILE = /\.(?:ya?ml|json)$/i;

/** `path` is a real path. */
export function isInWorkingTree(top: string, path: string): boolean {
  const within = relative(top, path);
  const parts = within.toLowerCase().split(sep);
  return !isAbsolute(within) && parts[0] !== '..' && !parts.includes('.git');
}

/** The real path of a plan, which need not exist yet. Refuses one that a name or a link puts outside the project. */
export async function planPath(project: Pick<Project, 'top' | 'folder'>, file: string): Promise<string> {
  const path = await realPathSoFar(resolve(project.folder, file));
  if (PLAN_FILE.test(path) && isInWorkingTree(project.top, path)) return path;
  throw new FanfoldError('refused', {
    message: `${file} is not a YAML or JSON file inside ${project.top}.`,
    next: `Keep plans in the repository, by convention in ${PLANS_FOLDER}/.`,
  });
}

async function realPathSoFar(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await realPathSoFar(dirname(path)), basename(path)),
  );
}

/** The real path of an existing file, named relative to the opened folder. Links are followed first. */
export async function projectFile(project: Pick<Project, 'top' | 'folder'>, file: string): Promise<string> {
  const real = await realpath(resolve(project.folder, file)).catch(() => undefined);
  const within = real && relative(project.top, real);
  if (real && within && !isAbsolute(within) && within.split(sep)[0] !== '..') return real;
  throw new FanfoldError('not_found', {
    message: `There is no file ${file} inside ${project.top}.`,
    next: 'Save the plan in the repository first.',
  });
}
