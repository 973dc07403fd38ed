import { realpathSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { ignoringErrors } from '../../shared/problem.ts';

/** The rule for the longest path decides, and `writable` wins a tie. What no rule covers is writable. */
export interface FenceRules {
  readOnly: string[];
  writable: string[];
  /**
   * A folder that is read-only, but in which a program has to make lock files whose names start with `prefix`.
   * No mount can allow that, so on Linux every new name there is accepted, and is gone when the process ends.
   */
  home?: { dir: string; prefix: string };
}

export type Access = 'read' | 'write';

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function realPathIfAny(path: string): string | undefined {
  return ignoringErrors(() => realpathSync.native(path));
}

/** The folders above a path, innermost first, without the root. */
export function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return dirname(parent) === parent ? [] : [parent, ...ancestorsOf(parent)];
}

/** Both kinds of fence want real paths that exist, outermost first. */
export function accessByPath({ readOnly, writable }: FenceRules): [path: string, access: Access][] {
  const real = (paths: string[], access: Access): [string, Access][] =>
    paths.flatMap((path) => realPathIfAny(path) ?? []).map((path) => [path, access]);
  return [...new Map([...real(readOnly, 'read'), ...real(writable, 'write')])].sort(([a], [b]) => a.length - b.length);
}
