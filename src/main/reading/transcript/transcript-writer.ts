import { appendFileSync, mkdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { withCommas } from '../../../shared/format.ts';
import { ignoringErrors, messageOf } from '../../../shared/problem.ts';
import type { TranscriptRecord } from '../../../shared/transcript.ts';

/** Of one attempt, the start and the end that are kept. A command in a loop would fill the disk. */
const [START_BYTES, END_BYTES] = [64 * 2 ** 20, 4 * 2 ** 20];
const CUT_NOTICE = 'This transcript has reached 64 MiB. Its last 4 MiB will follow when the attempt ends.';

export interface TranscriptWriter extends AsyncDisposable {
  /** Resolves once written, which is what slows an agent that prints faster than the disk takes. */
  append(records: TranscriptRecord[]): Promise<void>;
}

/** A transcript that cannot be written is worth a warning, never the task. */
export function writeTranscript(
  path: string,
  attempt: number,
  warn: (message: string) => Promise<void>,
): TranscriptWriter {
  let hasBegun = false;
  let isOver = false;
  let written = 0;
  const end = { pieces: [] as Buffer[], bytes: 0, dropped: 0 };
  const write = (content: string | Buffer): void => appendFileSync(path, content, { mode: 0o600 });

  function holdForTheEnd(bytes: Buffer): void {
    if (end.pieces.length === 0) write(noticeLine(CUT_NOTICE));
    end.pieces.push(bytes);
    end.bytes += bytes.length;
    for (let [first] = end.pieces; first && end.bytes - first.length >= END_BYTES; [first] = end.pieces) {
      end.pieces.shift();
      end.bytes -= first.length;
      end.dropped += first.length;
    }
  }

  return {
    async append(records) {
      if (isOver) return;
      try {
        if (!hasBegun) {
          mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
          const heading = toLines([{ type: 'attempt', at: Date.now(), number: attempt }]);
          write(attempt > 1 && (await endsMidLine(path)) ? `\n${heading}` : heading);
          hasBegun = true;
        }
        const bytes = Buffer.from(toLines(records));
        if (written < START_BYTES) write(bytes);
        else holdForTheEnd(bytes);
        written += bytes.length;
      } catch (error) {
        isOver = true;
        await warn(`The transcript is incomplete, because it could not be written: ${messageOf(error)}`);
      }
    },
    async [Symbol.asyncDispose]() {
      isOver = true;
      // Like a failed write, a failure here is no reason to fail the task.
      ignoringErrors(() => {
        if (end.dropped > 0) write(noticeLine(`${withCommas(end.dropped)} bytes are left out here.`));
        if (end.pieces.length > 0) write(Buffer.concat(end.pieces));
      });
    },
  };
}

function noticeLine(text: string): string {
  return toLines([{ at: Date.now(), type: 'entry', entry: { kind: 'notice', level: 'warning', text } }]);
}

function toLines(records: TranscriptRecord[]): string {
  return records.map(({ type, ...rest }) => `${JSON.stringify({ type, ...rest })}\n`).join('');
}

/** As after a crash in the middle of a write. An earlier attempt may also have written nothing. */
async function endsMidLine(path: string): Promise<boolean> {
  await using file = await open(path, 'a+', 0o600);
  const { size } = await file.stat();
  return size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n';
}
