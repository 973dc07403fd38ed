import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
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

/** A transcript that cannot be written is worth a warning, never the task. With `isBegun`, the attempt has its heading there. */
export function writeTranscript(
  path: string,
  attempt: number,
  warn: (message: string) => Promise<void>,
  isBegun = false,
): TranscriptWriter {
  let fd: number | undefined;
  let isOver = false;
  let written = 0;
  const end = { pieces: [] as Buffer[], bytes: 0, dropped: 0 };

  function holdForTheEnd(bytes: Buffer, file: number): void {
    if (end.pieces.length === 0) appendFileSync(file, noticeLine(CUT_NOTICE));
    end.pieces.push(bytes);
    end.bytes += bytes.length;
    for (let [first] = end.pieces; first && end.bytes - first.length >= END_BYTES; [first] = end.pieces) {
      end.pieces.shift();
      end.bytes -= first.length;
      end.dropped += first.length;
    }
  }

  function finish(file: number): void {
    using _file = { [Symbol.dispose]: () => closeSync(file) };
    if (end.dropped > 0) appendFileSync(file, noticeLine(`${withCommas(end.dropped)} bytes are left out here.`));
    if (end.pieces.length > 0) appendFileSync(file, Buffer.concat(end.pieces));
  }

  return {
    async append(records) {
      if (isOver) return;
      try {
        if (fd === undefined) {
          mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
          fd = openSync(path, 'a', 0o600);
          const heading = isBegun ? '' : toLines([{ type: 'attempt', at: Date.now(), number: attempt }]);
          appendFileSync(fd, (attempt > 1 || isBegun) && (await endsMidLine(path)) ? `\n${heading}` : heading);
        }
        const bytes = Buffer.from(toLines(records));
        if (written < START_BYTES) appendFileSync(fd, bytes);
        else holdForTheEnd(bytes, fd);
        written += bytes.length;
      } catch (error) {
        isOver = true;
        await warn(`The transcript is incomplete, because it could not be written: ${messageOf(error)}`);
      }
    },
    async [Symbol.asyncDispose]() {
      // No write may follow, since the system reuses a closed descriptor's number.
      isOver = true;
      // Like a failed write, a failure here is no reason to fail the task.
      ignoringErrors(() => fd !== undefined && finish(fd));
    },
  };
}

function noticeLine(text: string): string {
  return toLines([{ at: Date.now(), type: 'entry', entry: { kind: 'notice', level: 'warning', text } }]);
}

function toLines(records: TranscriptRecord[]): string {
  return records.map(({ type, ...rest }) => `${JSON.stringify({ type, ...rest })}\n`).join('');
}

async function endsMidLine(path: string): Promise<boolean> {
  await using file = await open(path);
  const { size } = await file.stat();
  return size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n';
}
