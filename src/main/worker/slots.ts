/** A worker takes attempts from two queues, so Temporal's own limit for each does not bound their sum. */
export class Slots {
  readonly size: number;
  #taken = 0;
  readonly #waiters = new Set<() => void>();

  constructor(size: number) {
    this.size = size;
  }

  get taken(): number {
    return this.#taken;
  }

  /** Gives the function that frees it, or nothing if none came free before the signal aborted. */
  async take(signal: AbortSignal): Promise<(() => void) | undefined> {
    if (signal.aborted) return undefined;
    if (this.#taken < this.size) this.#taken += 1;
    else {
      const { promise, resolve } = Promise.withResolvers<boolean>();
      const waiter = (): void => resolve(true);
      this.#waiters.add(waiter);
      signal.addEventListener('abort', () => this.#waiters.delete(waiter) && resolve(false));
      if (!(await promise)) return undefined;
    }
    let isFree = false;
    return () => {
      if (isFree) return;
      isFree = true;
      const [next] = this.#waiters;
      if (!next) this.#taken -= 1;
      else if (this.#waiters.delete(next)) next();
    };
  }
}
