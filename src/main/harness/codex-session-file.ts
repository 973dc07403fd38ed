// Codex prints usage only when a turn succeeds. Its session file has the running total after every model call.
import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { type Fields, fieldsOf } from '../../shared/json.ts';
import type { Spend } from '../../shared/run/spend.ts';
import { LineSplitter } from './bounded-text.ts';
import { contentText, countOf, parseEvent, textOf } from './event-fields.ts';

export function codexHome(env: Record<string, string>): string {
  return env.CODEX_HOME || join(env.HOME || homedir(), '.codex');
}

/** OpenAI counts cached tokens within the input, and reasoning within the output. */
export function codexSpend(value: unknown): Spend {
  const usage = fieldsOf(value);
  return {
    input_tokens: countOf(usage.input_tokens),
    cached_input_tokens: countOf(usage.cached_input_tokens),
    output_tokens: countOf(usage.output_tokens),
    usd: 0,
    unpriced: true,
  };
}

/** Looks through the year, month and day folders, newest first. */
async function findFile(folder: string, suffix: string, depth: number): Promise<string | undefined> {
  const names = await readdir(folder).catch(() => []);
  if (depth === 0) {
    const name = names.find((name) => name.endsWith(suffix));
    return name && join(folder, name);
  }
  for (const name of names.sort().reverse()) {
    const path = await findFile(join(folder, name), suffix, depth - 1);
    if (path) return path;
  }
  return undefined;
}

/** The thread's total so far, what one patch did to each file, by path, or what a command printed as it failed. */
type SessionNote = { at: number } & ({ total: Spend } | { changes: Fields } | { failed: string });

const FAILED_COMMAND = /_call_output".*exit(ed with |_| )code\W{1,4}[1-9]/i;

export class CodexSessionFile {
  readonly #folder: string;
  readonly #lines = new LineSplitter();
  readonly #decoder = new StringDecoder();
  #path: string | undefined;
  #offset = 0;

  constructor(env: Record<string, string>) {
    this.#folder = join(codexHome(env), 'sessions');
  }

  /** What has been written since the last read. Nothing if the file cannot be found or read. */
  async *readOn(threadId: string): AsyncGenerator<SessionNote> {
    this.#path ??= await findFile(this.#folder, `-${threadId}.jsonl`, 3);
    if (!this.#path) return;
    try {
      for await (const chunk of createReadStream(this.#path, { start: this.#offset })) {
        this.#offset += chunk.length;
        for (const { text } of this.#lines.add(this.#decoder.write(chunk))) {
          const hasFailed = FAILED_COMMAND.test(text);
          if (!hasFailed && !text.includes('"token_count"') && !text.includes('"FileChange"')) continue;
          const { timestamp, payload } = parseEvent(text);
          const usage = fieldsOf(fieldsOf(payload).info).total_token_usage;
          const item = fieldsOf(fieldsOf(payload).item);
          const at = Date.parse(textOf(timestamp));
          if (usage) yield { at, total: codexSpend(usage) };
          else if (item.type === 'FileChange') yield { at, changes: fieldsOf(item.changes) };
          else if (hasFailed) yield { at, failed: contentText(fieldsOf(payload).output) };
        }
      }
    } catch {
      // The usage then comes from the final event alone.
    }
  }
}
