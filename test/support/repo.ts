import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Contents by path. `null` deletes. */
export type Files = Record<string, string | Uint8Array | null>;

/** An environment in which git reads nothing of this machine's configuration. */
export const plainGitEnv = {
  PATH: process.env.PATH,
  LC_ALL: 'C',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
};

/** Runs git in `dir` and returns its output without the last newline. Throws if it fails. */
export function git(dir: string, ...args: string[]): string {
  const output = execFileSync('git', args, { cwd: dir, env: plainGitEnv, stdio: 'pipe', maxBuffer: 2 ** 28 });
  return output.toString().replace(/\n$/, '');
}

export function writeFiles(dir: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dir, path);
    if (content === null) {
      rmSync(file, { recursive: true });
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
}

/** Writes `files`, commits everything and returns the commit. */
export function commitFiles(dir: string, files: Files = {}, message = 'Change files'): string {
  writeFiles(dir, files);
  git(dir, 'add', '-A');
  git(dir, 'commit', '-q', '--allow-empty', '-m', message);
  return git(dir, 'rev-parse', 'HEAD');
}

/** Makes a repository on `main` with one commit of `files`, or with no commit for `null`. Returns `dir`. */
export function makeRepo(
  dir: string,
  files: Files | null = { 'README.md': '# Sample\n' },
  initArgs: string[] = [],
): string {
  mkdirSync(dir, { recursive: true });
  git(dir, 'init', '-q', '--template=', '-b', 'main', ...initArgs);
  if (files) commitFiles(dir, files, 'Start');
  return dir;
}

/**
 * Gives `home` a global git configuration that breaks careless tools, and no user name. It ignores `*.global`.
 * Each hook and helper program in it fails, after adding its name to the returned file.
 */
export function writeAwkwardGitConfig(home: string): { ranLog: string } {
  const ranLog = join(home, 'git-ran.log');
  const programs = join(home, 'git-programs');
  mkdirSync(programs, { recursive: true });
  const hooks = ['pre-commit', 'commit-msg', 'post-commit', 'post-checkout', 'post-index-change', 'pre-auto-gc'];
  for (const name of [...hooks, 'reference-transaction', 'fsmonitor', 'external-diff', 'textconv', 'merge', 'gpg']) {
    writeFileSync(join(programs, name), `#!/bin/sh\necho ${name} >> '${ranLog}'\nexit 1\n`, { mode: 0o755 });
  }
  writeFiles(home, {
    '.config/git/attributes': '* diff=awkward merge=awkward\n',
    '.config/git/ignore': '*.global\n',
    '.gitconfig': `[core]
  autocrlf = true
  quotepath = false
  hooksPath = "${programs}"
  fsmonitor = "${programs}/fsmonitor"
[diff]
  noprefix = true
  external = "${programs}/external-diff"
[diff "awkward"]
  textconv = "${programs}/textconv"
[merge "awkward"]
  driver = "${programs}/merge"
[color]
  ui = always
[commit]
  gpgSign = true
[gpg]
  program = "${programs}/gpg"
[user]
  useConfigOnly = true
`,
  });
  return { ranLog };
}

/**
 * The mode and content of everything under `dir`, by path, so that `toEqual` names what differs.
 * `.git` is included unless `skip` names it. Paths are read as Latin-1, which keeps every byte.
 */
export function fingerprint(dir: string, { skip = [] }: { skip?: string[] } = {}): Record<string, string> {
  const entries: Record<string, string> = {};
  const onDisk = (path: string) => Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(path, 'latin1')]);
  const walk = (folder: string) => {
    for (const name of readdirSync(onDisk(folder), 'latin1').sort()) {
      if (skip.includes(name)) continue;
      const path = folder + name;
      const stats = lstatSync(onDisk(path));
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) {
        entries[path] = `link ${readlinkSync(onDisk(path), 'latin1')}`;
      } else if (stats.isDirectory()) {
        entries[path] = `folder ${mode}`;
        walk(`${path}/`);
      } else {
        const bytes = stats.isFile() ? readFileSync(onDisk(path)) : '';
        entries[path] = `file ${mode} ${createHash('sha1').update(bytes).digest('hex')}`;
      }
    }
  };
  walk('');
  return entries;
}
