// What an install found, kept in the data folder until the removal. A settings file cannot show afterwards whether it,
// its folder or an empty map in it was there before. A record holds no settings, since those may include credentials.
import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { parseJson } from '../../../shared/json.ts';
import { notWritten } from '../../../shared/problem.ts';
import { digest } from '../../storage/hash.ts';

const UndoRecord = z.object({
  /** The file that the install made, at the end of any link. */
  madeFile: z.string().optional(),
  madeFolders: z.array(z.string()),
  /** How many of the keys above Fanfold's entry were there. */
  parents: z.int().nonnegative(),
  /** The white space that taking the entry out does not put back. It fits only the text with this digest. */
  layout: z.object({ digest: z.string(), start: z.int(), end: z.int(), text: z.string() }),
});
export type UndoRecord = z.output<typeof UndoRecord>;

function recordFile(data: string, path: string): string {
  return join(data, 'installs', `${digest(path).slice(0, 16)}.json`);
}

/** Undefined also if it is damaged: the removal can go ahead without it, and then deletes less. */
export async function readUndoRecord(data: string, path: string): Promise<UndoRecord | undefined> {
  const text = await readFile(recordFile(data, path), 'utf8').catch(() => '');
  return UndoRecord.safeParse(parseJson(text)).data;
}

export async function writeUndoRecord(data: string, path: string, record: UndoRecord): Promise<void> {
  const file = recordFile(data, path);
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(file, `${JSON.stringify(record)}\n`, { mode: 0o600 });
  } catch (cause) {
    throw notWritten(file, cause, 'Mend that and try again. No setting was changed.');
  }
}

/** One that cannot be deleted does no harm, as the next install replaces it. */
export async function dropUndoRecord(data: string, path: string): Promise<void> {
  await rm(recordFile(data, path)).catch(() => undefined);
}

/** The one replacement that turns `stripped`, the text with the entry put in and taken out again, into `original`. */
export function layoutOf(stripped: string, original: string): UndoRecord['layout'] {
  const shorter = Math.min(stripped.length, original.length);
  let start = 0;
  while (start < shorter && stripped[start] === original[start]) start++;
  let tail = 0;
  while (start + tail < shorter && stripped.at(-1 - tail) === original.at(-1 - tail)) tail++;
  const text = original.slice(start, original.length - tail);
  return { digest: digest(stripped), start, end: stripped.length - tail, text };
}

export function withLayout(stripped: string, layout: UndoRecord['layout']): string {
  if (digest(stripped) !== layout.digest) return stripped;
  return stripped.slice(0, layout.start) + layout.text + stripped.slice(layout.end);
}
