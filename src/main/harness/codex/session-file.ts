// Codex prints usage only when a turn succeeds, and never its subagents'. Each thread's file has every model call.

import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { countOf, type Fields, fieldsOf, parseFields, textOf } from '../../../shared/json.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import type { Spend } from '../../../shared/spend.ts';
import type { Use } from '../common/adapter.ts';
import { contentText } from '../common/entries.ts';
import { FollowedFile } from '../common/followed-file.ts';
import { homeIn } from '../common/package-caches.ts';

export function codexHome(env: Record<string, string>): string {
  return env.CODEX_HOME || join(homeIn(env), '.codex');
}

/** OpenAI counts cached tokens within the input, and reasoning within the output. */
export function codexSpend(value: unknown): Spend {
  const usage = fieldsOf(value);
  return {
    input_tokens: countOf(usage.input_tokens),
    cached_input_tokens: countOf(usage.cached_input_tokens),
    output_tokens: countOf(usage.output_tokens),
    usd: 0,
  };
}

/** The files under the year, month and day folders, newest first, back to the folder `since`. */
function* sessionFiles(folder: string, since = '', depth = 3): Generator<string> {
  const names = ignoringErrors(() => readdirSync(folder).sort().reverse()) ?? [];
  for (const path of names.map((name) => join(folder, name))) {
    if (depth === 0) yield path;
    else if (path >= since.slice(0, path.length)) yield* sessionFiles(path, since, depth - 1);
  }
}

export type SessionRecord = { at: number } & (
  | { call: Spend; use: Use }
  /** The main thread's total so far. It comes late, and is all that an older Codex writes. */
  | { total: Spend }
  | { model: string }
  /** Whether the model's latest output was a tool call. Some tools print no event. */
  | { callsTool: boolean }
  /** What one patch did to each file, by path. */
  | { changes: Fields }
  /** What a command printed as it failed. */
  | { failed: string }
);

const FAILED_COMMAND = /_call_output".*exit(ed with |_| )code\W{1,4}[1-9]/i;
const WRITTEN_BY_MODEL = /"response_item","payload":\{"type":"(?:(\w+_call)"|message".*"role":"assistant")/;
const WORTH_PARSING = /"(token_usage_record|token_count|turn_context|FileChange)"/;

function recordIn(line: string): SessionRecord | undefined {
  const written = WRITTEN_BY_MODEL.exec(line.slice(0, 300));
  if (written) return { at: Number.POSITIVE_INFINITY, callsTool: written[1] !== undefined };
  const hasFailed = FAILED_COMMAND.test(line);
  if (!hasFailed && !WORTH_PARSING.test(line)) return undefined;
  const event = parseFields(line);
  const [at, payload] = [Date.parse(textOf(event.timestamp)), fieldsOf(event.payload)];
  const [model, item] = [textOf(payload.model), fieldsOf(payload.item)];
  const total = fieldsOf(payload.info).total_token_usage;
  if (event.type === 'token_usage_record') {
    const cacheWrites = countOf(fieldsOf(payload.usage).cache_write_input_tokens);
    return { at, call: codexSpend(payload.usage), use: { model, cacheWrites } };
  }
  if (event.type === 'turn_context') return { at, model };
  if (total) return { at, total: codexSpend(total) };
  if (item.type === 'FileChange') return { at, changes: fieldsOf(item.changes) };
  return hasFailed ? { at, failed: contentText(payload.output) } : undefined;
}

/** The files of one session: its main thread's, and those of its subagents at any depth. */
export class CodexSessionFiles {
  readonly #folder: string;
  #main: { path: string; file: FollowedFile } | undefined;
  readonly #subagents = new Map<string, FollowedFile>();
  /** The files that have already been checked for belonging to this session. */
  readonly #checked = new Set<string>();

  constructor(home: string) {
    this.#folder = join(home, 'sessions');
  }

  get isFound(): boolean {
    return this.#main !== undefined;
  }

  /** What has been written since the last read. For subagents, only the model calls. */
  async *readNew(sessionId: string): AsyncGenerator<SessionRecord> {
    const path = this.#main?.path ?? this.#find(sessionId);
    if (!path) return;
    this.#main ??= { path, file: new FollowedFile(path) };
    for await (const line of this.#main.file.readNew()) {
      const note = recordIn(line);
      if (note) yield note;
    }
    await this.#findSubagents(sessionId, dirname(path));
    for (const [threadId, file] of this.#subagents) {
      for await (const line of file.readNew()) {
        // A fork may begin with its parent's history.
        const note = line.includes(threadId) ? recordIn(line) : undefined;
        if (note && 'call' in note) yield note;
      }
    }
  }

  #find(sessionId: string): string | undefined {
    for (const path of sessionFiles(this.#folder)) if (path.endsWith(`-${sessionId}.jsonl`)) return path;
    return undefined;
  }

  async #findSubagents(sessionId: string, firstDay: string): Promise<void> {
    for (const path of sessionFiles(this.#folder, firstDay)) {
      // Ids begin with the time, so a subagent's is greater.
      const threadId = /([\da-f-]{36})\.jsonl$/.exec(path)?.[1] ?? '';
      if (threadId <= sessionId || this.#checked.has(path)) continue;
      for await (const first of new FollowedFile(path).readNew()) {
        this.#checked.add(path);
        const isOurs = fieldsOf(parseFields(first).payload).session_id === sessionId;
        if (isOurs) this.#subagents.set(threadId, new FollowedFile(path));
        break;
      }
    }
  }
}
