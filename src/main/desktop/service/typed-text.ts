// Prompts and messages that have not been sent. Each has a file, so that two windows do not overwrite each other's.

import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { ignoringErrors } from '../../../shared/problem.ts';
import { windowDir } from '../../storage/data-folder.ts';
import { hashOf } from '../../storage/hash.ts';

const Typed = z.tuple([z.string(), z.string()]);

const folder = (): string => join(windowDir(), 'unsent');

/** Synchronous, so that no keystroke overtakes another. */
export function keepTyped(box: string, text: string): void {
  const file = join(folder(), `${hashOf(box).slice(0, 32)}.json`);
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  if (text === '') rmSync(file, { force: true });
  else writeFileAtomic.sync(file, JSON.stringify([box, text]), { mode: 0o600, fsync: false });
}

export function readTyped(): Record<string, string> {
  const read = (name: string): [string, string] | undefined =>
    ignoringErrors(() => Typed.parse(JSON.parse(readFileSync(join(folder(), name), 'utf8'))));
  return Object.fromEntries(
    (ignoringErrors(() => readdirSync(folder())) ?? []).map(read).filter((entry) => entry !== undefined),
  );
}
