// Claude Code's stdout omits a subagent's output tokens and its last request. The subagent's session file has both.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Fields, fieldsOf, parseFields } from '../../../shared/json.ts';
import { FollowedFile } from '../common/followed-file.ts';

export class ClaudeSubagents {
  readonly #projects: string;
  /** By the id of each subagent that this invocation has started. */
  readonly #files = new Map<string, FollowedFile | undefined>();

  constructor(configFolder: string) {
    this.#projects = join(configFolder, 'projects');
  }

  started(id: string): void {
    if (/^\w+$/.test(id) && !this.#files.has(id)) this.#files.set(id, undefined);
  }

  /** The model's messages since the last read, each with the time at which it was written. */
  async *readNew(sessionId: string): AsyncGenerator<{ at: number; message: Fields }> {
    for (const [id, known] of this.#files) {
      const file = known ?? this.#find(sessionId, id);
      this.#files.set(id, file);
      for await (const line of file?.readNew() ?? []) {
        const { type, timestamp, message } = line.includes('"usage"') ? parseFields(line) : fieldsOf({});
        if (type === 'assistant') yield { at: Date.parse(String(timestamp)), message: fieldsOf(message) };
      }
    }
  }

  /** A session is stored under the folder that it began in, so every project folder is searched. */
  #find(sessionId: string, id: string): FollowedFile | undefined {
    const path = (existsSync(this.#projects) ? readdirSync(this.#projects) : [])
      .map((name) => join(this.#projects, name, sessionId, 'subagents', `agent-${id}.jsonl`))
      .find((each) => existsSync(each));
    return path === undefined ? undefined : new FollowedFile(path);
  }
}
