import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { scriptOutputFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';

const CHUNK_BYTES = 64 * 1024;

/** Follows what a run's script prints. Each call gives the new lines, some at a time. */
export function followScriptOutput({ home }: Engine, runId: string): (isLast: boolean) => Generator<string> {
  const file = scriptOutputFile(home, runId);
  const [decoder, chunk] = [new TextDecoder(), Buffer.alloc(CHUNK_BYTES)];
  let [offset, held] = [0, ''];
  return function* (isLast) {
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    // The file has reached its limit, and started again.
    if (size < offset) offset = 0;
    if (size > offset) {
      const fd = openSync(file, 'r');
      using _file = { [Symbol.dispose]: () => closeSync(fd) };
      for (let length = 1; length > 0 && offset < size; offset += length) {
        length = readSync(fd, chunk, 0, CHUNK_BYTES, offset);
        held += decoder.decode(chunk.subarray(0, length), { stream: true });
        // Half a line waits for its end, unless it is very long or the last.
        const end = held.length > CHUNK_BYTES * 2 ? held.length : held.lastIndexOf('\n') + 1;
        if (end > 0) yield held.slice(0, end).replace(/\r?\n$/, '');
        held = held.slice(end);
      }
    }
    if (isLast && held) yield held;
  };
}
