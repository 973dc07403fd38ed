import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { overwrite, readIfAny } from './disk.ts';
import { encode } from './paths.ts';
import { IDENTITY } from './run-git.ts';
import { privatePath, workspaceDir } from './slot.ts';
import { readSourceNotes } from './source-notes.ts';
import { RAW_ATTRIBUTES, type Store, storePath } from './store.ts';
import { copyIndex } from './temporary.ts';

export const BRANCH = 'fanfold-task';
export const HEAD = `ref: refs/heads/${BRANCH}\n`;

/** What `writeCloneGitDir` always writes, and so may find in place. */
export const GIT_DIR_LAYOUT = {
  folders: new Set(
    ['', '/hooks', '/info', '/objects', '/objects/info', '/refs', '/refs/heads'].map((path) => `.git${path}`),
  ),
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
\tsplitIndex = false
[user]
\tname = ${IDENTITY.name}
\temail = ${IDENTITY.email}
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
`;

// Only where the user has a folder of hooks for all repositories, since hook installers refuse to work with this set.
const OWN_HOOKS = '[core]\n\thooksPath = .git/hooks\n';

/** Gives a workspace its own `.git`, with no remote. `packages` are further ignore rules. */
export function writeCloneGitDir(store: Store, slot: string, runId: string, start: string, packages: string): void {
  const gitDir = join(workspaceDir(store, slot), '.git');
  const { refs, excludes, hasHooksPath } = readSourceNotes(store, runId);
  const shallow = readIfAny(storePath(store, 'shallow'));
  const files = {
    HEAD,
    config: readFileSync(storePath(store, 'config'), 'utf8') + CONFIG + (hasHooksPath ? OWN_HOOKS : ''),
    'info/attributes': RAW_ATTRIBUTES,
    'info/exclude': excludes + packages,
    'objects/info/alternates': `${storePath(store, 'objects')}\n`,
    'packed-refs': refs.replace(new RegExp(`^\\w+ refs/heads/${BRANCH}(/.*)?\n`, 'gm'), ''),
    [`refs/heads/${BRANCH}`]: `${start}\n`,
    ...(shallow && { shallow }),
  };
  for (const folder of ['hooks', 'info', 'objects/info', 'refs/heads'])
    mkdirSync(join(gitDir, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) overwrite(join(gitDir, name), encode(content));
  copyIndex(privatePath(store, slot, 'index'), join(gitDir, 'index'));
}
