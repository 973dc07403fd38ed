// Deletes a plan or gives its file another name, together with its unsaved changes.
import { lstat, rename, rm } from 'node:fs/promises';
import { basename, dirname, extname, join, posix } from 'node:path';
import { FanfoldError, notWritten } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { planPath } from '../repository/project-paths.ts';
import { keepUnsaved, readUnsaved } from './editor-state.ts';

const NOTHING_UNSAVED = { text: '', saved: null };
const FILE_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]*$/u;

/** If the plan is a link, the path of the link itself. */
async function ownPath(project: Project, file: string): Promise<string> {
  await planPath(project, file);
  const neighbour = await planPath(project, join(dirname(file), `${crypto.randomUUID()}.yaml`));
  return join(dirname(neighbour), basename(file));
}

export async function removePlan(home: string, project: Project, file: string): Promise<void> {
  await rm(await ownPath(project, file), { force: true }).catch((cause: unknown) => {
    throw notWritten(file, cause, 'Check its permissions, and try again.');
  });
  keepUnsaved(home, project, file, NOTHING_UNSAVED);
}

/** `name` has no folder and no extension: both stay. Gives the plan's new file. */
export async function renamePlan(home: string, project: Project, file: string, name: string): Promise<string> {
  if (!FILE_NAME.test(name))
    throw new FanfoldError('bad_input', { message: 'Use only letters, digits, spaces, dots, - and _.' });
  const renamed = posix.join(posix.dirname(file), name + extname(file));
  if (renamed === file) return file;
  const [from, to] = [await ownPath(project, file), await ownPath(project, renamed)];
  const [own, other] = await Promise.all([from, to].map((path) => lstat(path).catch(() => undefined)));
  // On a disk that ignores case, the new name may find the plan itself.
  const isItself = from.toLowerCase() === to.toLowerCase() && own?.ino === other?.ino;
  if ((other && !isItself) || readUnsaved(home, project).has(renamed))
    throw new FanfoldError('bad_input', { message: `There is a plan called ${renamed} already.` });
  if (own) {
    await rename(from, to).catch((cause: unknown) => {
      throw notWritten(renamed, cause, 'Check the folder’s permissions, and try again.');
    });
  }
  keepUnsaved(home, project, renamed, readUnsaved(home, project).get(file) ?? NOTHING_UNSAVED);
  keepUnsaved(home, project, file, NOTHING_UNSAVED);
  return renamed;
}
