// What a person gives an agent at the terminal: text from an argument or stdin, and images.

import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { PromptImage } from '../../../shared/agents/images.ts';
import { checkImageCount, checkImageSize, imageTypeOf } from '../../../shared/agents/images.ts';
import type { PromptOptions } from '../../../shared/plan/prompts.ts';
import { MAX_PROMPT_LENGTH } from '../../../shared/plan/prompts.ts';
import { FanfoldError, messageOf } from '../../../shared/problem.ts';
import { harmless } from '../../reading/harmless-text.ts';
import type { Engine } from '../../storage/engine.ts';
import { note } from '../output/terminal.ts';
import type { LimitOptions } from './limits.ts';

/** Calls `use` with stdin in place of `-`. If that throws, what was read is kept, since no shell history has it. */
export async function withStdin<T>(
  { home }: Engine,
  typed: string[],
  use: (texts: string[]) => Promise<T>,
): Promise<T> {
  const dashes = typed.filter((text) => text === '-').length;
  if (dashes === 0) return use(typed);
  if (dashes > 1)
    throw new FanfoldError('bad_input', { message: 'Only one prompt can come from stdin.', next: 'Give `-` once.' });
  let read = '';
  for await (const chunk of process.stdin.isTTY ? typedLines() : process.stdin.setEncoding('utf8')) {
    read += chunk;
    if (read.length > 2 * MAX_PROMPT_LENGTH) break;
  }
  try {
    return await use(typed.map((text) => (text === '-' ? read : text)));
  } catch (error) {
    if (read.trim() !== '' && read.length <= MAX_PROMPT_LENGTH) {
      const file = join(home, 'last-prompt.txt');
      await writeFile(file, read, { mode: 0o600 });
      note(harmless(`Your text is kept in ${file}.`));
    }
    throw error;
  }
}

/** Reading a terminal to its end would leave nothing to answer a later question with, and cut long lines. */
async function* typedLines(): AsyncGenerator<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: '' });
  // Ctrl-C would otherwise close it as Ctrl-D does, and send half a prompt.
  terminal.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  note('Type it, and end with Ctrl-D on an empty line.');
  for await (const line of terminal) yield `${line}\n`;
}

export function readImages(files: string[] = []): Promise<PromptImage[]> {
  checkImageCount(files.length);
  return Promise.all(files.map(readImageFile));
}

async function readImageFile(file: string): Promise<PromptImage> {
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile())
    throw new FanfoldError('not_found', { message: `There is no image ${file}.`, next: 'Check the path.' });
  checkImageSize(file, found.size);
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new FanfoldError('bad_input', {
      message: `Cannot read ${file}: ${messageOf(cause)}.`,
      next: 'Check its permissions.',
    });
  });
  return { type: imageTypeOf(file, bytes), data: bytes.toString('base64') };
}

export interface DoOptions extends LimitOptions, Omit<PromptOptions, 'budget'> {
  on?: string;
  image?: string[];
  issue?: number;
  pr?: number;
  plan?: boolean;
  yes?: boolean;
  detach?: boolean;
}
