import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { timed } from './processes.ts';

/** Ten files to a folder, and fifty folders to the one above. */
export const pathOf = (index: number): string =>
  `src/${Math.floor(index / 500)}/${Math.floor(index / 10) % 50}/${index}.js`;

/** Files of about 2 kB, all different, committed and packed as after a clone. */
export function makeRepository(dir: string, files: number): string {
  const repo = join(dir, 'repo');
  for (let index = 0; index < files; index++) {
    const lines = Array.from({ length: 40 }, (_, line) => {
      const word = createHash('sha1').update(`${index} ${line}`).digest('hex');
      return `export const value${line} = compute('${word.slice(0, 12)}', ${index});\n`;
    });
    mkdirSync(dirname(join(repo, pathOf(index))), { recursive: true });
    writeFileSync(join(repo, pathOf(index)), lines.join(''));
  }
  const commit = 'git -c user.name=Bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm Start';
  timed('sh', ['-ec', `git init -q -b main; git add -A; ${commit}; git gc -q`], repo, dir);
  return repo;
}
