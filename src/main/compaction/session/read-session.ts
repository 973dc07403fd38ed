import type { Host } from '../../../shared/compaction.ts';
import type { Fields } from '../../../shared/json.ts';
import { messageOf } from '../../../shared/problem.ts';
import { parseObject } from './json-lines.ts';
import { claudeMessage, codexMessage, type Message, opencodeMessage } from './message.ts';

/** No line suits two of them, and no payload says which host sent it. */
const READERS: [Host, (line: Fields) => Message | undefined][] = [
  ['claude', claudeMessage],
  ['codex', codexMessage],
  ['opencode', opencodeMessage],
];

/** Half of a transcript is bookkeeping that names its type at the start of the line, and need not be parsed. */
const BOOKKEEPING = /^\{(?:"timestamp":"[^"\\]*",)?(?:"ordinal":\d+,)?"type":"(?!user"|assistant"|event_msg")[\w-]+"/;
const HEAD_BYTES = 120;

/** What became known while reading. */
export interface SessionReading {
  host?: Host;
  malformed: number;
  /** Why there are no messages, or no more. */
  error?: string;
}

/** The messages in a host's lines. It never throws: trouble is noted in `reading`. */
export async function* readSession(lines: AsyncIterable<Buffer>, reading: SessionReading): AsyncGenerator<Message> {
  try {
    for await (const line of lines) {
      if (BOOKKEEPING.test(line.toString('latin1', 0, HEAD_BYTES))) continue;
      const record = parseObject(line.toString());
      if (!record) {
        reading.malformed++;
        continue;
      }
      for (const [host, read] of READERS) {
        const message = read(record);
        if (!message) continue;
        reading.host = host;
        yield message;
        break;
      }
    }
  } catch (error) {
    reading.error = messageOf(error);
  }
}
