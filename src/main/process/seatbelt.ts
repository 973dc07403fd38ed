// The fence on macOS: a profile for sandbox-exec, in which the last rule that matches wins.
import { join } from 'node:path';
import { accessByPath, ancestorsOf, type FenceRules } from './fence-rules.ts';

export function seatbeltArgs(rules: FenceRules): string[] {
  const paths: string[] = [];
  // As parameters, so that no path is ever read as part of the profile.
  const param = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const { home } = rules;
  const access = accessByPath(rules);
  const closed = access.flatMap(([path, kind]) => (kind === 'read' ? path : []));
  const profile = [
    '(version 1) (allow default)',
    // It is setuid, which a profile refuses otherwise.
    '(allow process-exec (with no-sandbox) (literal "/bin/ps"))',
    ...(home
      ? [
          `(deny file-write* (subpath ${param(home.dir)}))`,
          `(allow file-write* (prefix ${param(join(home.dir, home.prefix))}))`,
        ]
      : []),
    ...access.map(([path, kind]) => `(${kind === 'read' ? 'deny' : 'allow'} file-write* (subpath ${param(path)}))`),
    // Renaming a parent would move a read-only folder to a path that its rule does not match.
    ...[...new Set(closed.flatMap(ancestorsOf))].map((path) => `(deny file-write-unlink (literal ${param(path)}))`),
  ];
  return ['-p', profile.join('\n'), ...paths.map((path, index) => `-DP${index}=${path}`), '--'];
}
