// V8 frees buffers only when its own heap fills, which output that merely passes through does slowly.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const BYTES_BETWEEN_COLLECTIONS = 2 * 1024 * 1024;

let collect: NodeJS.GCFunction | undefined;
let uncollected = 0;

/** Counts output that has passed through this process, and frees what it left behind now and then. */
export function notePassedOutput(bytes: number): void {
  uncollected += bytes;
  if (uncollected < BYTES_BETWEEN_COLLECTIONS) return;
  uncollected = 0;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('globalThis.gc');
  }
  collect?.({ type: 'minor' });
}
