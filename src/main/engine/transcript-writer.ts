import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../../shared/problem.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';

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
        let text = toLines(records);
        if (!file) {
          await mkdir(dirname(path), { recursive: true, mode: 0o700 });
          file = await open(path, 'a', 0o600);
          const heading = toLines([{ type: 'attempt', at: Date.now(), number: attempt }]);
          text = `${attempt > 1 && (await endsMidLine(path)) ? '\n' : ''}${heading}${text}`;
        }
        await file.appendFile(text);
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
