// Two OpenCodes that start together on a new database both create its tables, and one of them fails.
import { setTimeout as sleep } from 'node:timers/promises';

/** A first start that hangs must not hold up the others for its whole time limit. */
const PATIENCE_MS = 30_000;

const firstStarts = new Map<string, Promise<void>>();

/** Lets a program's first launch in this process go alone. Disposing the result says that it is up, or gone. */
export async function awaitFirstStart(program: string, signal: AbortSignal): Promise<Disposable | undefined> {
  const first = firstStarts.get(program);
  if (first) {
    await Promise.race([first, sleep(PATIENCE_MS, undefined, { signal, ref: false }).catch(() => {})]);
    return undefined;
  }
  const { promise, resolve } = Promise.withResolvers<void>();
  firstStarts.set(program, promise);
  return { [Symbol.dispose]: resolve };
}
