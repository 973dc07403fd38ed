// A parcel is a commit that holds a few files for another machine. Its parents are the commits that they name, so that
// pushing its ref sends all of it.

import { IDENTITY } from './run-git.ts';
import { type Store, storeGit } from './store.ts';

export async function writeParcel(
  store: Store,
  ref: string,
  files: Record<string, string | Buffer>,
  commits: (string | undefined)[],
): Promise<void> {
  const parents = [...new Set(commits)].filter((commit) => commit !== undefined);
  const stream = [
    `commit ${ref}\ncommitter ${IDENTITY.name} <${IDENTITY.email}> now\ndata 0\n`,
    ...parents.map((commit, index) => `${index === 0 ? 'from' : 'merge'} ${commit}\n`),
    'deleteall\n',
    ...Object.entries(files).flatMap(([name, content]) => [
      `M 100644 inline ${name}\ndata ${Buffer.byteLength(content)}\n`,
      content,
      '\n',
    ]),
  ];
  const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
  await storeGit(store).run(['fast-import', '--quiet', '--force', '--date-format=now'], { input });
}

/** The content of each file that is named as `REF:FILE`, or undefined where there is none. */
export async function readParcels(store: Store, names: string[]): Promise<(Buffer | undefined)[]> {
  const input = names.map((name) => `${name}\n`).join('');
  let rest = await storeGit(store).bytes(['cat-file', '--batch=%(objectsize)'], { input });
  return names.map(() => {
    const start = rest.indexOf('\n') + 1;
    const size = Number(rest.subarray(0, start).toString());
    const content = Number.isNaN(size) ? undefined : rest.subarray(start, start + size);
    rest = rest.subarray(content ? start + size + 1 : start);
    return content;
  });
}
