import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { ignoringErrors } from '../../../shared/problem.ts';
import { windowDir } from '../../storage/data-folder.ts';

const MOST_RECENT = 8;

function recentFile(): string {
  return join(windowDir(), 'recent.json');
}

// The list is a convenience: failing to read or write it never keeps a repository from opening.
export function readRecent(): string[] {
  return ignoringErrors(() => z.array(z.string()).parse(JSON.parse(readFileSync(recentFile(), 'utf8')))) ?? [];
}

export async function rememberRecent(folder: string): Promise<void> {
  const recent = [...new Set([folder, ...readRecent()])].slice(0, MOST_RECENT);
  await writeFileAtomic(recentFile(), JSON.stringify(recent)).catch(() => {});
}
