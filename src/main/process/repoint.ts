import { escapeRegExp, pathFinder } from '../../shared/plan/repository-path.ts';

/** Folders, each with the one that takes its place. The longest that matches wins, so `[a, a]` leaves `a` as it is. */
export type Moves = [from: string, to: string][];

/** Rewrites every path in a text that leads into a moved folder. */
export function repointer(moves: Moves): (text: string) => string {
  const targets = new Map(moves);
  const paths = pathFinder([...targets.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp));
  return (text) => (targets.size === 0 ? text : text.replace(paths, (path) => targets.get(path) ?? path));
}
