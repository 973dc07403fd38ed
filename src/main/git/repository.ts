import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join, parse, relative, sep } from 'node:path';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { readIfAny, statIfAny } from './disk.ts';
import { decode, joinFields } from './paths.ts';
import { Git } from './run-git.ts';

/** `merge-tree --write-tree` came with 2.38. */
const OLDEST = { major: 2, minor: 38 };

/** Throws if git is missing or too old. */
export async function gitVersion(): Promise<string> {
  const [version = '0.0'] =
    /\d+\.\d+(\.\d+)?/.exec(await Git.user(parse(process.execPath).root).text(['version'])) ?? [];
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor)) return version;
  throw new FanfoldError('git', {
    message: `git ${major}.${minor} is too old: Fanfold needs ${OLDEST.major}.${OLDEST.minor} or later.`,
    next: 'Update git, then try again.',
  });
}

export function notARepository(folder: string, cause: unknown): FanfoldError {
  const said = messageOf(cause)
    .replace(/^git \S+ failed: /, '')
    .trim();
  const refuse = (message: string, next: string) => new FanfoldError('not_a_repository', { message, next, cause });
  if (said.includes('dubious ownership')) {
    const command = /git config --global --add safe\.directory .*/.exec(said)?.[0] ?? 'git status';
    return refuse(`Git does not trust ${folder}, because another user owns it.`, `If you do, run \`${command}\`.`);
  }
  if (/must be run in a work tree|cannot use bare repository/.test(said)) {
    return refuse(
      `${folder} is a bare repository or a .git folder, so it has no working files.`,
      'Open a checkout of it instead.',
    );
  }
  if (said.includes('not a git repository')) {
    return refuse(`${folder} is not a git repository.`, 'Choose a folder inside one, or run `git init` there.');
  }
  return refuse(`Git cannot open ${folder}: ${said}`, 'Run `git status` there and fix what it reports.');
}

/** The repository that holds `dir`. `prefix` leads from `top` to `dir`: empty, or ending in a slash. */
export async function findRepository(dir: string): Promise<{ top: string; prefix: string }> {
  const folder = await realpath(dir).catch(() => undefined);
  if (folder === undefined || !(await stat(folder)).isDirectory()) {
    throw new FanfoldError('not_a_repository', {
      message: folder === undefined ? `The folder ${dir} does not exist.` : `${dir} is a file, not a folder.`,
      next: 'Choose a folder inside a git repository.',
    });
  }
  const [version, toplevel] = await Promise.allSettled([
    gitVersion(),
    Git.user(folder).text(['rev-parse', '--show-toplevel']),
  ]);
  if (version.status === 'rejected') throw version.reason;
  if (toplevel.status === 'rejected') throw notARepository(folder, toplevel.reason);
  const top = await realpath(toplevel.value);
  const inside = relative(top, folder).replaceAll(sep, '/');
  return { top, prefix: inside && `${inside}/` };
}

/** The folder with the objects and refs, which linked worktrees share. `.git` may be a file that points there. */
export async function commonDirOf(top: string): Promise<string> {
  const usual = join(top, '.git');
  const has = (name: string): boolean => existsSync(join(usual, name));
  if (statIfAny(usual)?.isDirectory() && ['HEAD', 'objects', 'refs'].every(has) && !has('commondir')) return usual;
  return Git.user(top).text(['rev-parse', '--path-format=absolute', '--git-common-dir']);
}

export function isLinkedWorktree(dir: string): boolean {
  return /^gitdir: .*[\\/]worktrees[\\/][^\\/]+\s*$/.test(readIfAny(join(dir, '.git')) ?? '');
}

/** All the folders that are the user's repository: its shared `.git`, then each worktree, the main one first. */
export async function foldersOfRepository(top: string): Promise<{ commonDir: string; worktrees: string[] }> {
  const commonDir = await commonDirOf(top);
  if (commonDir === join(top, '.git') && !existsSync(join(commonDir, 'worktrees')))
    return { commonDir, worktrees: [top] };
  const records = await Git.user(top).fields(['worktree', 'list', '--porcelain', '-z']);
  const listed = records.flatMap((record) => /^worktree (.*)/s.exec(record)?.[1] ?? []);
  // For a submodule, git names its `.git` as the main worktree.
  return { commonDir, worktrees: [...listed.filter((dir) => dir !== commonDir), top] };
}

/** The user's git, with new objects sent to `scratch`: on a sparse index, even listing files writes some. */
export async function readOnlyGit(top: string, scratch: string): Promise<Git> {
  mkdirSync(join(scratch, 'info'), { recursive: true });
  writeFileSync(join(scratch, 'info', 'alternates'), `${join(await commonDirOf(top), 'objects')}\n`);
  return Git.user(top).with({ env: { GIT_OBJECT_DIRECTORY: scratch } });
}

/** The commit that `ref` names in the user's repository, if any. */
export async function resolveCommit(top: string, ref: string): Promise<string | undefined> {
  // Two steps, because a suffix would change the meaning of a name such as `:/text`.
  const verify = (name: string) =>
    Git.user(top).text(['rev-parse', '-q', '--verify', '--end-of-options', name], { allow: [1, 128] });
  const object = ref === 'HEAD' ? ref : await verify(ref);
  return (/^\w+$/.test(object) && (await verify(`${object}^{commit}`))) || undefined;
}

/** The branches, remote branches and tags, as lines of a `packed-refs` file. */
export async function listRefs(top: string): Promise<string> {
  const kinds = ['refs/heads', 'refs/remotes', 'refs/tags'];
  return decode(await Git.user(top).bytes(['for-each-ref', '--format=%(objectname) %(refname)', ...kinds]));
}

/** The tracked files under `folder`, and the untracked ones that are not ignored, relative to it. */
export function listFiles(folder: string): Promise<string[]> {
  return Git.user(folder).fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
}

/** Puts a folder under git with one commit, whatever the user's own settings say about hooks or signing. */
export async function createRepository(folder: string, message: string): Promise<void> {
  const git = Git.sealed(join(folder, '.git')).with({ cwd: folder });
  await git.run(['init', '-q', '--template=', '-b', 'main']);
  await git.run(['add', '-A', '-f']);
  await git.run(['commit', '-q', '-m', message]);
}

/** Those of `paths` that git ignores. */
export async function ignoredAmong(git: Git, paths: string[], flags: string[] = []): Promise<string[]> {
  if (paths.length === 0) return [];
  // With `./`, a name that starts with a colon is not read as pathspec magic.
  const input = joinFields(paths.map((path) => `./${path}`));
  const ignored = await git.fields(['check-ignore', ...flags, '-z', '--stdin'], { input, allow: [1] });
  return ignored.map((path) => path.slice('./'.length));
}
