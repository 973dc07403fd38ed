// The page may name only what belongs to the open project.
import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { FanfoldError } from '../../shared/problem.ts';
import { hasRun } from '../engine/read-run.ts';
import type { Desktop } from './desktop.ts';

/** The real path of an existing file, named relative to the opened folder. Links are followed first. */
export async function projectFile({ project }: Desktop, file: string): Promise<string> {
  const real = await realpath(resolve(project.folder, file)).catch(() => undefined);
  const within = real && relative(project.top, real);
  if (real && within && !isAbsolute(within) && within.split(sep)[0] !== '..') return real;
  throw new FanfoldError('not_found', {
    message: `There is no file ${file} inside ${project.top}.`,
    next: 'Save the plan in the repository first.',
  });
}

export async function checkRun({ engine, project }: Desktop, runId: string): Promise<void> {
  if (await hasRun(engine, project.top, runId)) return;
  throw new FanfoldError('not_found', { message: `${project.name} has no run "${runId}".` });
}
