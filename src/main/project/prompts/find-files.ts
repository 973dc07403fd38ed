// Completes `@path` in a prompt.
import { Git } from '../../git/run-git.ts';

const MOST_FOUND = 8;
/** One word is typed in far less, and a new file is found soon enough. */
const LISTING_LASTS_MS = 5000;

let listing: { folder: string; until: number; paths: Promise<string[]> } | undefined;

/** Files and folders that tasks will see, from the opened folder. Those whose name begins with `typed` come first. */
export async function findFiles(folder: string, typed: string): Promise<string[]> {
  if (listing?.folder !== folder || listing.until < Date.now())
    listing = { folder, until: Date.now() + LISTING_LASTS_MS, paths: pathsIn(folder) };
  const sought = typed.toLowerCase();
  const rank = (path: string): number => {
    const lower = path.toLowerCase();
    return lower.startsWith(sought) ? 0 : lower.includes(`/${sought}`) ? 1 : 2;
  };
  return (await listing.paths)
    .filter((path) => path.toLowerCase().includes(sought))
    .map((path) => ({ path, rank: rank(path) }))
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length)
    .slice(0, MOST_FOUND)
    .map(({ path }) => path);
}

async function pathsIn(folder: string): Promise<string[]> {
  const files = await Git.user(folder).fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const paths = new Set(files);
  for (const file of files) {
    for (let end = file.indexOf('/'); end !== -1; end = file.indexOf('/', end + 1)) paths.add(file.slice(0, end + 1));
  }
  return [...paths];
}
