import { join } from 'node:path';
import { Git } from './run-git.ts';

/** Puts a folder under git with one commit, whatever the user's own settings say about hooks or signing. */
export async function createRepository(folder: string, message: string): Promise<void> {
  const git = Git.sealed(join(folder, '.git')).with({ cwd: folder });
  await git.run(['init', '-q', '--template=', '-b', 'main']);
  await git.run(['add', '-A', '-f']);
  await git.run(['commit', '-q', '-m', message]);
}
