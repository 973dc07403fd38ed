// Names and writes a new plan. No file is ever replaced.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { hasCode } from '../../../shared/problem.ts';
import { firstCharacters } from '../../../shared/text.ts';

export function fileStem(title: string): string {
  return (firstCharacters(title.toLowerCase(), 50).match(/[\p{L}\p{N}]+/gu) ?? ['plan']).join('-');
}

/** Gives the file's path. If the name is taken by a different file, it gets a number. */
export async function writeNumbered(wanted: string, text: string): Promise<string> {
  await mkdir(dirname(wanted), { recursive: true });
  const extension = extname(wanted);
  for (let number = 1; ; number++) {
    const file = number === 1 ? wanted : `${wanted.slice(0, -extension.length)}-${number}${extension}`;
    try {
      await writeFile(file, text, { flag: 'wx' });
      return file;
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
      if ((await readFile(file, 'utf8').catch(() => undefined)) === text) return file;
    }
  }
}
