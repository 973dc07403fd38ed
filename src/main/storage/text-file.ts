// Plans and config files, in the encodings that editors save them in.
import { readFile, stat } from 'node:fs/promises';
import { FanfoldError, hasCode, messageOf } from '../../shared/problem.ts';
import { MAX_PLAN_BYTES } from '../../shared/yaml/limits.ts';
import { TOO_LARGE } from '../../shared/yaml/source.ts';

export interface TextFile {
  /** Without its byte order mark. */
  text: string;
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be';
  bom: boolean;
}

const ENCODING_BY_MARK: Record<string, TextFile['encoding']> = { fffe: 'utf-16le', feff: 'utf-16be' };

export async function readTextFile(file: string): Promise<TextFile> {
  const bytes = await readBytes(file);
  const encoding = ENCODING_BY_MARK[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    // UTF-16 with no mark is often valid UTF-8, with a NUL beside each ASCII character.
    if (text.includes('\0')) throw new Error('It holds NUL characters.');
    const bom = text.startsWith('\uFEFF');
    return { text: bom ? text.slice(1) : text, encoding, bom };
  } catch (cause) {
    throw new FanfoldError('bad_input', {
      message: `${file} is not text in UTF-8, or in UTF-16 with a byte order mark.`,
      next: 'Save it as UTF-8.',
      cause,
    });
  }
}

export function encodeTextFile({ text, encoding, bom }: TextFile): Buffer {
  const bytes = Buffer.from(bom ? `\uFEFF${text}` : text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** Undefined if there is no such file. */
export function readTextFileIfAny(file: string): Promise<TextFile | undefined> {
  return readTextFile(file).catch((error: unknown) => {
    if (error instanceof FanfoldError && error.code === 'not_found') return undefined;
    throw error;
  });
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    const info = await stat(file);
    if (!info.isFile()) {
      const message = `${file} is ${info.isDirectory() ? 'a folder, ' : ''}not a regular file.`;
      throw new FanfoldError('bad_input', { message, next: 'Name a YAML or JSON file.' });
    }
    if (info.size > MAX_PLAN_BYTES)
      throw new FanfoldError('bad_input', { message: `${file}: ${TOO_LARGE.message}`, next: TOO_LARGE.fix });
    return await readFile(file);
  } catch (cause) {
    if (cause instanceof FanfoldError) throw cause;
    if (hasCode(cause, 'ENOENT', 'ENOTDIR')) {
      throw new FanfoldError('not_found', { message: `There is no file ${file}.`, next: 'Check the path.', cause });
    }
    throw new FanfoldError('bad_input', {
      message: `Cannot read ${file}: ${messageOf(cause)}.`,
      next: 'Check its permissions.',
      cause,
    });
  }
}
