// Holds a bounded stretch of one transcript file, and moves it as the file grows or the person scrolls.
import { createStore } from 'zustand';
import { type Problem, toProblem } from '../../../shared/problem.ts';
import type { TranscriptPage, TranscriptRecord, TranscriptSpot } from '../../../shared/transcript.ts';
import { type Read, readPage } from './read-page.ts';
import { type Row, Rows } from './rows.ts';

// A page's weight is roughly the characters that it holds. These limits are weights, unless they say otherwise.
const MOST_HELD = 1_000_000;
const HELD_WHEN_FOLLOWING = 150_000;
const ENOUGH_TO_OPEN = 30_000;
const MOST_PAGES_TO_OPEN = 8;
/** In bytes. Further behind than this, reading on would never catch up with a chatty agent. */
const TOO_FAR_BEHIND = 250_000;
/** In bytes, since the last read. */
const FLOOD = 100_000;

type Page = TranscriptPage & { weight: number };

export interface TranscriptSource {
  runId: string;
  leafId: string;
  /** The CLI's own lines instead of the entries. */
  raw: boolean;
}

interface Loaded {
  /** Absent until the first read. */
  rows?: readonly Row[];
  hasEarlier?: boolean;
  problem?: Problem;
}

export class TranscriptReader {
  readonly store = createStore<Loaded>(() => ({}));
  /** Whether the person is at the end. Only then may the earliest pages be dropped unasked. */
  isFollowing = true;
  /** When the rows last changed. */
  changedAt = Date.now();
  /** Whether more came since the last read than a pane could show, so that reading often gains nothing. */
  isFlooded = false;
  readonly #source: TranscriptSource;
  /** In order and without gaps. */
  #pages: Page[] = [];
  #weight = 0;
  #rows: Rows;
  #isChanged = false;

  #queue: Promise<void> = Promise.resolve();

  constructor(source: TranscriptSource) {
    this.#source = source;
    this.#rows = new Rows(source.raw, []);
  }

  /** Whether the file is known to go on after the pages held. */
  get hasLater(): boolean {
    const last = this.#pages.at(-1);
    return last !== undefined && (last.end < last.size || this.#weight > MOST_HELD);
  }

  /** Reads what has been written since the last call, if there is room for it. */
  readOn(): Promise<void> {
    return this.#change(async () => {
      // Only up to the size first seen, or a file that keeps growing would never be shown.
      let goal = Infinity;
      for (let last = this.#pages.at(-1); last; last = this.#pages.at(-1)) {
        if (last.end >= goal || (!this.isFollowing && this.#weight > MOST_HELD)) return;
        const page = await this.#read({ after: last.end });
        if (goal === Infinity) this.isFlooded = page.size - last.end > FLOOD;
        if (page.end === last.end) return;
        if (this.isFollowing && page.size - page.end > TOO_FAR_BEHIND) break;
        this.#append(page);
        // Half at once, so that the rows are seldom made anew.
        if (this.isFollowing && this.#weight > 2 * HELD_WHEN_FOLLOWING) this.#keepLast(HELD_WHEN_FOLLOWING);
        goal = Math.min(goal, page.size);
      }
      await this.#holdTail();
    });
  }

  readEarlier(): Promise<void> {
    return this.#change(async () => {
      const start = this.#pages[0]?.start;
      if (!start) return;
      const pages = [await this.#read({ before: start }), ...this.#pages];
      while (pages.length > 2 && weightOf(pages) > MOST_HELD) pages.pop();
      this.#hold(pages);
    });
  }

  /** Makes room for what comes after the pages held, and reads it. */
  readLater(): Promise<void> {
    void this.#change(async () => this.#keepLast(MOST_HELD / 2));
    return this.readOn();
  }

  /** Opens the file at the start of an attempt. */
  readAttempt(attempt: number): Promise<void> {
    return this.#change(async () => this.#hold([await this.#read({ attempt })]));
  }

  /** Makes sure that a place in the file is held, and gives the key of its row. */
  async readAround(spot: TranscriptSpot): Promise<string | undefined> {
    await this.#change(async () => {
      if (this.#pages.some(({ start, end }) => start <= spot.offset && spot.offset < end)) return;
      this.#hold(await Promise.all([this.#read({ before: spot.offset }), this.#read({ after: spot.offset })]));
    });
    return this.#rows.keyAt(spot);
  }

  async #holdTail(): Promise<void> {
    let first = await this.#read('tail');
    const pages = [first];
    while (first.start > 0 && pages.length < MOST_PAGES_TO_OPEN && weightOf(pages) < ENOUGH_TO_OPEN) {
      first = await this.#read({ before: first.start });
      pages.unshift(first);
    }
    this.#hold(pages);
  }

  async #read(cursor: Read['cursor']): Promise<Page> {
    const { runId, ...file } = this.#source;
    const page = await readPage(runId, { ...file, cursor });
    return { ...page, weight: page.records.reduce((sum, record) => sum + weigh(record), 20) };
  }

  #append(page: Page): void {
    this.#pages.push(page);
    this.#weight += page.weight;
    this.#rows.add(page);
    this.#isChanged = true;
  }

  #hold(pages: Page[]): void {
    this.#pages = pages;
    this.#weight = weightOf(pages);
    this.#rows = new Rows(this.#source.raw, pages);
    this.#isChanged = true;
  }

  #keepLast(weight: number): void {
    let held = 0;
    const first = this.#pages.findLastIndex((page) => {
      held += page.weight;
      return held > weight;
    });
    if (first > 0) this.#hold(this.#pages.slice(first));
  }

  // One at a time, because each read starts from where the pages end.
  #change(change: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(async () => {
      try {
        await change();
        if (!this.#isChanged && !this.store.getState().problem) return;
        this.#isChanged = false;
        this.changedAt = Date.now();
        this.store.setState({ rows: [...this.#rows.list], hasEarlier: Boolean(this.#pages[0]?.start) }, true);
      } catch (error) {
        this.store.setState({ problem: toProblem(error) });
      }
    });
    return this.#queue;
  }
}

function weightOf(pages: readonly Page[]): number {
  return pages.reduce((sum, page) => sum + page.weight, 0);
}

function weigh(record: TranscriptRecord): number {
  if (record.type === 'raw') return 80 + record.text.length;
  if (record.type !== 'entry') return 80;
  const { entry } = record;
  return 80 + (entry.kind === 'tool' ? entry.title.length + (entry.detail?.length ?? 0) : entry.text.length);
}
