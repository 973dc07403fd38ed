import { readFileSync, statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { ignoringErrors } from '../../shared/problem.ts';
import { onDisk } from '../git/paths.ts';
import type { Env } from '../harness/common/call.ts';

/** A larger file is data, and so are the files of a long list. */
const [LARGEST_BYTES, MOST_FILES] = [64 * 1024, 100];

/** The values and the lines of `copy` files, as variables. An agent may print them, and its answer may go into a pull request. */
export function variablesInCopies(top: string, files: readonly string[]): Env[] {
  const shallowFirst = files.toSorted((a, b) => a.split('/').length - b.split('/').length);
  return shallowFirst.slice(0, MOST_FILES).flatMap((path): Env[] => {
    const file = onDisk(top, path);
    const text = ignoringErrors(() => (statSync(file).size > LARGEST_BYTES ? '' : readFileSync(file, 'utf8'))) ?? '';
    if (text.includes('\0')) return [];
    // `NAME: value`, also with quotes, as YAML, JSON and TOML have it.
    const pairs = text.matchAll(/([\w.-]+)["']?\s*[:=]\s*["']?([^\s"',]+)/g);
    const words = text.match(/[\w+/-]{16,}/g) ?? [];
    return [
      ...words.map((word) => ({ [`a value of ${path}`]: word })),
      ...Array.from(pairs, ([, name = '', value = '']) => ({ [name]: value })),
      parseEnv(text) as Env,
    ];
  });
}
