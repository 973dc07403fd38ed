import { mkdirSync, writeFileSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { type SimpleGit, simpleGit } from 'simple-git';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { Git, gitMissing } from './run-git.ts';
import { temporaryFolder } from './temporary.ts';

/** `merge-tree --write-tree` came with 2.38. */
const OLDEST = { major: 2, minor: 38 };

/** simple-git, with the environment of `git` less what names an editor, a pager or a prompt. */
function client(dir: string, git = Git.user(dir)): SimpleGit {
  const env = Object.entries(git.env).filter(([name]) => !/^(EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$/i.test(name));
  return simpleGit({
    baseDir: dir,
    allowEnvironment: env.map(([name]) => name),
    allowConfig: env.filter(([name]) => name.startsWith('GIT_CONFIG_KEY_')).map(([, key]) => key),
    // simple-git asks for these because such settings can name programs. Ours only turn programs off.
    unsafe: {
      allowUnsafeConfigEnvCount: true,
      allowUnsafeConfigPaths: true,
      allowUnsafeFilter: true,
      allowUnsafeFsMonitor: true,
      allowUnsafeHooksPath: true,
    },
  }).env(Object.fromEntries(env));
}

async function checkVersion(git: SimpleGit): Promise<void> {
  const { installed, major, minor } = await git.version();
  if (!installed) throw gitMissing(undefined);
  if (major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor)) return;
  throw new FanfoldError('git', {
    message: `git ${major}.${minor} is too old: Fanfold needs ${OLDEST.major}.${OLDEST.minor} or later.`,
    next: 'Update git, then try again.',
  });
}

function notARepository(folder: string, cause: unknown): FanfoldError {
  const said = messageOf(cause).trim();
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
  const git = client(folder);
  await checkVersion(git);
  const printed = await git.raw(['rev-parse', '--show-toplevel']).catch((error: unknown) => {
    throw notARepository(folder, error);
  });
  const top = await realpath(printed.replace(/\n$/, ''));
  const inside = relative(top, folder).replaceAll(sep, '/');
  return { top, prefix: inside && `${inside}/` };
}

/** Where a file of the repository's `.git` is. That may itself be a file that points elsewhere. */
export function gitPath(top: string, name: string): Promise<string> {
  return Git.user(top).text(['rev-parse', '--path-format=absolute', '--git-path', name]);
}

/** The user's git, with new objects sent to `scratch`: on a sparse index, even listing files writes some. */
export async function readOnlyGit(top: string, scratch: string): Promise<Git> {
  mkdirSync(join(scratch, 'info'), { recursive: true });
  writeFileSync(join(scratch, 'info', 'alternates'), `${await gitPath(top, 'objects')}\n`);
  return Git.user(top).with({ env: { GIT_OBJECT_DIRECTORY: scratch } });
}

/** `git` with every filter off, since comparing a touched file would run the repository's clean filter. */
async function withoutFilters(git: Git): Promise<Git> {
  const keys = await git.fields(['config', '-z', '--name-only', '--get-regexp', '^filter\\.'], { allow: [1] });
  const settings = keys
    .map((key) => key.slice(0, key.lastIndexOf('.')))
    .flatMap((filter) => [
      [`${filter}.clean`, ''],
      [`${filter}.process`, ''],
      [`${filter}.required`, 'false'],
    ]);
  return git.with({ config: Object.fromEntries(settings) });
}

/** Writes nothing to the repository and runs nothing from it. */
export async function describeRepository(top: string): Promise<{ branch: string | undefined; uncommitted: number }> {
  await using scratch = temporaryFolder(tmpdir());
  const git = await withoutFilters(await readOnlyGit(top, scratch.dir));
  const status = ['status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '-uall'];
  // Looking inside a submodule would run git there, with that repository's filters.
  const printed = await client(top, git)
    .raw([...status, '--ignore-submodules=dirty'])
    .catch((cause: unknown) => {
      throw notARepository(top, cause);
    });
  const records = printed.split('\0');
  const head = records.find((record) => record.startsWith('# branch.head '))?.slice('# branch.head '.length);
  return {
    branch: head === '(detached)' ? undefined : head,
    uncommitted: records.filter((record) => /^[1u?] /.test(record)).length,
  };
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
export function listRefs(top: string): Promise<string> {
  const kinds = ['refs/heads', 'refs/remotes', 'refs/tags'];
  return client(top).raw(['for-each-ref', '--format=%(objectname) %(refname)', ...kinds]);
}

/** Throws if git is missing or too old. */
export async function gitVersion(): Promise<string> {
  const git = client(tmpdir());
  await checkVersion(git);
  return String(await git.version());
}
