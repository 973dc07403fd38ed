// What a test does on a forge, as its people would. `dev` is the user, `mate` may write, and `stranger` may not.
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commitFiles, type Files, git } from './repo.ts';

export type Person = 'dev' | 'mate' | 'stranger';
export interface LineNote {
  path: string;
  line: number;
  body: string;
}

export interface TestForge extends AsyncDisposable {
  /** What the user's remote is called, and where git really reaches it. */
  address: string;
  cloneUrl: string;
  /** For the user's environment, and their config.yaml. */
  env: Record<string, string>;
  config: object;
  issue(by: Person, title: string, body: string): Promise<number>;
  comment(by: Person, number: number, body: string): Promise<void>;
  review(by: Person, number: number, notes: LineNote[], body?: string): Promise<void>;
  check(commit: string, name: string, passed: boolean, output?: string): Promise<void>;
  pulls(): Promise<{ number: number; title: string; body: string; draft: boolean }[]>;
  close(number: number): Promise<void>;
}

export const forgeTool = (name: string) =>
  [process.env.FANFOLD_TEST_PATH, process.env.FANFOLD_TEST_TOOLS]
    .flatMap((folder) => (folder ? join(folder, name) : []))
    .find(existsSync)!;

/** Makes the forge the repository's `origin` and pushes `main`. Gives what the user's environment gains. */
export function connect(forge: TestForge, repo: string, scratchDir: string, PATH: string) {
  const bin = join(scratchDir, 'forge-bin');
  mkdirSync(bin);
  for (const name of ['gh', 'git-lfs']) symlinkSync(forgeTool(name), join(bin, name));
  git(repo, 'remote', 'add', 'origin', forge.address);
  // Only the user's own repository knows how to get in, as with a credential helper.
  appendFileSync(
    join(repo, '.git', 'config'),
    `[url "${forge.cloneUrl}"]\n\tinsteadOf = ${forge.address}\n[user]\n\tname = Dev\n\temail = dev@example.invalid\n`,
  );
  git(repo, 'push', '-qu', 'origin', 'main');
  /** A new clone of a branch, as a teammate has it. */
  function clone(branch: string): string {
    const dir = mkdtempSync(join(scratchDir, 'clone-'));
    git(dir, 'clone', '-q', '--template=', '-b', branch, forge.cloneUrl, '.');
    return dir;
  }
  return {
    env: { ...forge.env, PATH: `${bin}:${PATH}` },
    clone,
    branches: () =>
      [...git(repo, 'ls-remote', '--heads', 'origin').matchAll(/refs\/heads\/(.+)/g)].map(([, name]) => name),
    tipOf: (branch: string) => git(repo, 'ls-remote', 'origin', `refs/heads/${branch}`).split('\t')[0],
    teammatePushes(branch: string, files: Files): string {
      const dir = clone(branch);
      const commit = commitFiles(dir, files, 'A teammate’s commit');
      git(dir, 'push', '-q');
      return commit;
    },
  };
}
