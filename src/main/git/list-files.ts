import { Git } from './run-git.ts';

/** The tracked files under `folder`, and the untracked ones that are not ignored, relative to it. */
export function listFiles(folder: string): Promise<string[]> {
  return Git.user(folder).fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
}
