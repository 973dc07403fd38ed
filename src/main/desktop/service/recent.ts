import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { windowDir } from '../../storage/data-folder.ts';

const MOST_RECENT = 8;

function recentFile(): string {
  return join(windowDir(), 'recent.json');
}

// The list is a convenience: failing to read or write it never keeps a repository from opening.
export async function readRecent(): Promise<string[]> {
  try {
    return z.array(z.string()).parse(JSON.parse(await readFile(recentFile(), 'utf8')));
  } catch {
    return [];
  }
}

export async function rememberRecent(folder: string): Promise<void> {
  const recent = [...new Set([folder, ...(await readRecent())])].slice(0, MOST_RECENT);
  await writeFileAtomic(recentFile(), JSON.stringify(recent)).catch(() => {});
}
