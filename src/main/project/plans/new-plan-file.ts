// Names and writes a new plan. No file is ever replaced.
import { readFile, writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { hasCode } from '../../../shared/problem.ts';
import { firstCharacters } from '../../../shared/text.ts';

export function fileStem(title: string): string {
  return (firstCharacters(title.toLowerCase(), 50).match(/[\p{L}\p{N}]+/gu) ?? ['plan']).join('-');
}

export async function writeNumbered(wanted: string, text: string): Promise<string> {
  const extension = extname(wanted);
  for (let number = 1; ; number++) {
    const file = number === 1 ? wanted : `${wanted.slice(0, -extension.length)}-${number}${extension}`;
    if (await createOrMatch(file, text)) return file;
  }
}

async function createOrMatch(file: string, text: string): Promise<boolean> {
  try {
    await writeFile(file, text, { flag: 'wx' });
    return true;
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
    return (await readFile(file, 'utf8').catch(() => undefined)) === text;
  }
}
