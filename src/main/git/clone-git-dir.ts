import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, overwrite, readIfAny, statIfAny } from './disk.ts';
import { encode } from './paths.ts';
import { Git, IDENTITY } from './run-git.ts';
import { privatePath, workspaceDir } from './slot.ts';
import { readSourceNotes } from './source-notes.ts';
import { RAW_ATTRIBUTES, type Store, storePath } from './store.ts';
import { copyIndex } from './temporary.ts';

const BRANCH = 'fanfold-task';
const HEAD = `ref: refs/heads/${BRANCH}\n`;

/** What `writeCloneGitDir` always writes, and so may find in place. */
export const GIT_DIR_LAYOUT = {
  folders: new Set(['', '/info', '/objects', '/objects/info', '/refs', '/refs/heads'].map((path) => `.git${path}`)),
  files: new Set(
    [
      'HEAD',
      'config',
      'index',
      'info/attributes',
      'info/exclude',
      'objects/info/alternates',
      'packed-refs',
      `refs/heads/${BRANCH}`,
    ].map((path) => `.git/${path}`),
  ),
};

// Added to the store's own settings, so that an agent's git works whatever the user's global ones say.
const CONFIG = `[core]
\tbare = false
\tlogAllRefUpdates = true
\tautocrlf = false
\tfsync = none
\tfsmonitor = false
\thooksPath = /dev/null
\tsplitIndex = false
[user]
\tname = ${IDENTITY.name}
\temail = ${IDENTITY.email}
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
`;

/** Gives a workspace its own `.git`, with no remote. Writing these few files costs less than one git process. */
export function writeCloneGitDir(store: Store, slot: string, runId: string, start: string): void {
  const gitDir = join(workspaceDir(store, slot), '.git');
  const { refs, excludes } = readSourceNotes(store, runId);
  const shallow = readIfAny(storePath(store, 'shallow'));
  const files = {
    HEAD,
    config: readFileSync(storePath(store, 'config'), 'utf8') + CONFIG,
    'info/attributes': RAW_ATTRIBUTES,
    'info/exclude': excludes,
    'objects/info/alternates': `${storePath(store, 'objects')}\n`,
    'packed-refs': refs.replace(new RegExp(`^\\w+ refs/heads/${BRANCH}(/.*)?\n`, 'gm'), ''),
    [`refs/heads/${BRANCH}`]: `${start}\n`,
    ...(shallow && { shallow }),
  };
  for (const folder of ['info', 'objects/info', 'refs/heads']) mkdirSync(join(gitDir, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) overwrite(join(gitDir, name), encode(content));
  copyIndex(privatePath(store, slot, 'index'), join(gitDir, 'index'));
}

/** Warns of the stashes and branches that the agent made and whose work is not on disk. */
export async function warnOfWorkLeftInGit(store: Store, slot: string, runId: string): Promise<string[]> {
  const gitDir = join(workspaceDir(store, slot), '.git');
  if (!statIfAny(gitDir)?.isDirectory()) return [];
  const usual =
    readIfAny(join(gitDir, 'HEAD')) === HEAD &&
    namesIn(join(gitDir, 'refs', 'heads')).join() === BRANCH &&
    !statIfAny(join(gitDir, 'refs', 'stash'));
  if (usual) return [];

  const args = ['for-each-ref', '--format=%(objectname) %(refname)', '--no-merged=HEAD', 'refs/heads', 'refs/stash'];
  const unmerged = await Git.sealed(gitDir).text(args, { allow: [128, 129] });
  const inherited = new Set(readSourceNotes(store, runId).refs.split('\n'));
  return unmerged
    .split('\n')
    .filter((line) => line && !inherited.has(line))
    .map((line) => line.slice(line.indexOf(' ') + 1))
    .map((ref) => (ref === 'refs/stash' ? 'a stash' : `the branch ${ref.slice('refs/heads/'.length)}`))
    .map((place) => `The agent left work in ${place}. Only the files in its workspace are in the patch.`);
}

/** The paths in the agent's index, or none if it is unreadable. */
export function agentsTrackedPaths(store: Store, slot: string): Promise<string[]> {
  const index = join(workspaceDir(store, slot), '.git', 'index');
  if (!statIfAny(index)?.isFile()) return Promise.resolve([]);
  return Git.sealed(storePath(store))
    .withIndex(index)
    .fields(['ls-files', '-z'])
    .catch(() => []);
}
