import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLab } from '../support/lab.ts';
import { type Files, writeAwkwardGitConfig } from '../support/repo.ts';

export const numbered = (count = 20) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

/** A lab whose user has the awkward global git configuration. */
export async function openAwkwardLab(files?: Files) {
  const lab = await openLab({ files });
  writeAwkwardGitConfig(lab.env.HOME);
  return lab;
}

const namesIn = (dir: string) => (existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : []);

/** The clones of every project. */
export function clonesOf(home: string): string[] {
  return namesIn(join(home, 'projects')).flatMap((project) => namesIn(join(project, 'workspaces')));
}

export function linesOf(file: string): string[] {
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
}
