import { tmpdir } from 'node:os';
import { type SimpleGit, simpleGit } from 'simple-git';
import { notARepository, readOnlyGit } from './repository.ts';
import type { Git } from './run-git.ts';
import { temporaryFolder } from './temporary.ts';

/** simple-git, with the environment of `git` less what names an editor, a pager or a prompt. */
async function client(dir: string, git: Git): Promise<SimpleGit> {
  const env = Object.entries(await git.env()).filter(
    ([name]) => !/^(EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$/i.test(name),
  );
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
  const printed = await (await client(top, git))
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
