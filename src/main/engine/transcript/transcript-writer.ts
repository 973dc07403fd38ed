import { appendFileSync } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../../../shared/problem.ts';
import type { TranscriptRecord } from '../../../shared/transcript.ts';

/** So little goes into the system's cache sooner than it could be handed to another thread. */
const WRITTEN_AT_ONCE = 16 * 1024;

const waiting = new Set<() => void>();

/** Resolves when this process has added to any transcript, or else after `patienceMs`. */
export function nextTranscriptWrite(patienceMs: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, patienceMs);
    waiting.add(wake);
    function wake(): void {
      clearTimeout(timer);
      waiting.delete(wake);
      // The output of several agents arrives together, so the others' is written by then.
      setImmediate(resolve);
    }
  });
}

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
  let file: FileHandle | undefined;
  let broken = false;
  return {
    async append(records) {
      if (broken) return;
      try {
        if (!file) {
          await mkdir(dirname(path), { recursive: true, mode: 0o700 });
          file = await open(path, 'a', 0o600);
          const heading = toLines([{ type: 'attempt', at: Date.now(), number: attempt }]);
          appendFileSync(file.fd, attempt > 1 && (await endsMidLine(path)) ? `\n${heading}` : heading);
        }
        // As bytes, because a long string that outlives the wait stays in memory until a full collection.
        const bytes = Buffer.from(toLines(records));
        if (bytes.length <= WRITTEN_AT_ONCE) appendFileSync(file.fd, bytes);
        else await file.appendFile(bytes);
        for (const wake of waiting) wake();
      } catch (error) {
        broken = true;
        await warn(`The transcript is incomplete, because it could not be written: ${messageOf(error)}`);
      }
    },
    async [Symbol.asyncDispose]() {
      await file?.close().catch(() => undefined);
    },
  };
}

function toLines(records: TranscriptRecord[]): string {
  return records.map(({ type, ...rest }) => `${JSON.stringify({ type, ...rest })}\n`).join('');
}

async function endsMidLine(path: string): Promise<boolean> {
  await using file = await open(path);
  const { size } = await file.stat();
  return size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n';
}
