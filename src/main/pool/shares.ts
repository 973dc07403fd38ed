// Keeps each worker told of what its attempts may spend. It enforces the last that it heard, so the budget holds with no owner.

import type { Budget } from '../../shared/spend.ts';
import type { Temporal } from './temporal.ts';

const ASK_MS = 3000;

/** An attempt at a worker. */
interface Holder {
  worker: string;
  has: Budget;
  spent: Required<Budget>;
}

/** Any cut is sent, and a rise only if it adds a quarter to what is left. */
function isOutdated({ has, spent }: Holder, due: Budget): boolean {
  return (['max_tokens', 'max_usd'] as const).some((limit) => {
    const [was, is] = [(has[limit] ?? Infinity) - spent[limit], (due[limit] ?? Infinity) - spent[limit]];
    return is < was - 1e-6 || is > was * 1.25 + 1e-6;
  });
}

export class Shares {
  /** By attempt. */
  readonly holders = new Map<string, Holder>();
  readonly #due: () => Map<string, Budget>;
  readonly #temporal: () => Promise<Temporal>;
  /** By worker. One message at a time, so that none overtakes another. */
  readonly #sending = new Map<string, Promise<unknown>>();

  constructor(due: () => Map<string, Budget>, temporal: () => Promise<Temporal>) {
    this.#due = due;
    this.#temporal = temporal;
  }

  /** For an attempt that is about to start. The others are cut first, so that the shares never add up to more than is left. */
  async claim(id: string): Promise<Budget | undefined> {
    await this.update();
    return this.#due().get(id);
  }

  async update(): Promise<void> {
    if (this.holders.size === 0) return;
    const due = this.#due();
    const outdated = [...this.holders].flatMap(([id, holder]) => {
      const share = due.get(id);
      return share && isOutdated(holder, share) ? { id, holder, share } : [];
    });
    const byWorker = Map.groupBy(outdated, ({ holder }) => holder.worker);
    await Promise.all(
      Array.from(byWorker, ([worker, changes]) => this.#sending.get(worker) ?? this.#send(worker, changes)),
    );
  }

  #send(worker: string, changes: { id: string; share: Budget }[]): Promise<unknown> {
    const shares = changes.map(({ id, share }): [string, Budget] => [id, share]);
    const sent = this.#temporal()
      .then((temporal) => temporal.ask(worker, ASK_MS, 'setShares', shares))
      .catch(() => undefined)
      .finally(() => this.#sending.delete(worker));
    this.#sending.set(worker, sent);
    return sent;
  }
}
