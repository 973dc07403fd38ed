// On a disk that ignores case, a file answers to every spelling of its name. Only its folder's listing has the real one.
import { namesIn, statIfAny } from './disk.ts';
import { onDisk, parentsOf } from './paths.ts';

export const folded = (path: string): string => path.normalize().toLowerCase();

/** `dir` has a `.git`. */
export function ignoresCase(dir: string): boolean {
  return statIfAny(onDisk(dir, '.GIT')) !== undefined && !namesIn(dir).includes('.GIT');
}

/** Gives a path under `dir` as the folders list it, or as it is where there is no such file. */
export function caseResolver(dir: string): (path: string) => string {
  const listings = new Map<string, Map<string, string>>();
  return (path) =>
    path.split('/').reduce((folder, name) => {
      const listing = listings.get(folder) ?? new Map(namesIn(onDisk(dir, folder)).map((each) => [folded(each), each]));
      listings.set(folder, listing);
      // macOS lists accents in another form than git records them.
      const listed = listing.get(folded(name))?.normalize();
      const spelled = listed === undefined || listed === name.normalize() ? name : listed;
      return folder ? `${folder}/${spelled}` : spelled;
    }, '');
}

/** Each path or folder that differs from an earlier one only in case, with that one. */
export function caseCollisions(paths: Iterable<string>): Map<string, string> {
  const [seen, collisions] = [new Map<string, string>(), new Map<string, string>()];
  for (const path of paths) {
    for (const part of [...parentsOf(path), path]) {
      const first = seen.get(folded(part)) ?? part;
      seen.set(folded(part), first);
      if (first === part) continue;
      collisions.set(part, first);
      break;
    }
  }
  return collisions;
}
