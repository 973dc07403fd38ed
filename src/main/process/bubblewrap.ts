// The fence on Linux. There is no --unshare-pid, whose first process would ignore SIGINT, and no --die-with-parent,
// which would kill without grace.
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { accessByPath, ancestorsOf, type FenceRules, isInside } from './fence-rules.ts';

/**
 * The capabilities that root keeps: to install packages, to drop privileges, and for Codex's sandbox. The one to mount
 * is left out, since it could undo the fence.
 */
const KEPT_BY_ROOT =
  'CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID'.split(' ');
/** In a user namespace root's files appear to belong to `nobody`, and ssh refuses to start if its config includes one. */
const SSH_SETTINGS = '/etc/ssh/ssh_config.d';

function userArgs(): string[] {
  if (process.getuid?.() !== 0) return existsSync(SSH_SETTINGS) ? ['--tmpfs', SSH_SETTINGS] : [];
  return ['--cap-drop', 'ALL', ...KEPT_BY_ROOT.flatMap((name) => ['--cap-add', `CAP_${name}`])];
}

/** An empty folder in memory, with all that the real one holds mounted into it. */
function homeMounts(dir: string): [string, string[]][] {
  const entries = readdirSync(dir, { withFileTypes: true }).map((entry): [string, string[]] => {
    const path = join(dir, entry.name);
    return [path, entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind-try', path, path]];
  });
  return [[dir, ['--tmpfs', dir]], ...entries];
}

export function bubblewrapArgs(rules: FenceRules): string[] {
  const access = accessByPath(rules);
  const mounts = new Map([
    ...(rules.home ? homeMounts(rules.home.dir) : []),
    ...access.map(([path, kind]): [string, string[]] => [path, [kind === 'read' ? '--ro-bind' : '--bind', path, path]]),
  ]);
  const closed = [...access.flatMap(([path, kind]) => (kind === 'read' ? path : [])), rules.home?.dir ?? []].flat();
  // A mount point cannot be renamed, but a folder above one can, and takes it along.
  for (const folder of new Set(closed.flatMap(ancestorsOf))) {
    if (!closed.some((path) => isInside(path, folder))) mounts.set(folder, ['--dev-bind', folder, folder]);
  }
  const outermostFirst = [...mounts].sort(([a], [b]) => a.length - b.length);
  return ['--dev-bind', '/', '/', ...outermostFirst.flatMap(([, args]) => args), ...userArgs(), '--'];
}
