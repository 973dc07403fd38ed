// Holds a bounded stretch of one transcript file, and moves it as the file grows or the person scrolls.
import { createStore } from 'zustand';
import type { Args } from '../../../shared/ipc.ts';
import { type Problem, toProblem } from '../../../shared/problem.ts';
import type { TranscriptPage, TranscriptRecord } from '../../../shared/transcript.ts';
import { request } from '../../state/bridge.ts';

// Weights are in characters, roughly.
const MOST_HELD = 1_000_000;
const ENOUGH_TO_OPEN = 30_000;
const MOST_PAGES_TO_OPEN = 8;
/** In bytes. Further behind than this, reading on would never catch up with a chatty agent. */
const TOO_FAR_BEHIND = 2_000_000;

type Page = TranscriptPage & { weight: number };

interface Stretch {
  /** In order and without gaps. Absent until the first read. */
  pages?: readonly Page[];
  problem?: Problem;
}

export class TranscriptReader {
  readonly store = createStore<Stretch>(() => ({}));
  /** Whether the person is at the end. Only then may the earliest pages be dropped. */
  isFollowing = true;
  readonly #source: { runId: string; leafId: string };
  #queue: Promise<void> = Promise.resolve();

  constructor(source: { runId: string; leafId: string }) {
    this.#source = source;
  }

  /** Reads what has been written since the last call. */
  readOn(): Promise<void> {
    return this.#change(async (held) => {
      let pages = held;
      let goal: number | undefined;
      for (let last = pages.at(-1); last; last = pages.at(-1)) {
        if (!this.isFollowing && weightOf(pages) > MOST_HELD) return pages;
        const page = await this.#read({ after: last.end });
        if (page.end === last.end) return pages;
        if (this.isFollowing && page.size - page.end > TOO_FAR_BEHIND) break;
        pages = [...pages, page];
        while (this.isFollowing && pages.length > 1 && weightOf(pages) > MOST_HELD) pages = pages.slice(1);
        // Only up to the size first seen, or a file that keeps growing would never be shown.
        goal ??= page.size;
        if (page.end >= goal) return pages;
      }
      return this.#readTail();
    });
  }

  readEarlier(): Promise<void> {
    return this.#change(async (held) => {
      if (!held[0]?.start) return held;
      const pages = [await this.#read({ before: held[0].start }), ...held];
      while (pages.length > 2 && weightOf(pages) > MOST_HELD) pages.pop();
      return pages;
    });
  }

  /** Skips whatever lies between the pages held and the end of the file. */
  readLatest(): Promise<void> {
    return this.#change(async (held) => (weightOf(held) > MOST_HELD / 2 ? this.#readTail() : held));
  }

  async #readTail(): Promise<Page[]> {
    let first = await this.#read('tail');
    const pages = [first];
    while (first.start > 0 && pages.length < MOST_PAGES_TO_OPEN && weightOf(pages) < ENOUGH_TO_OPEN) {
      first = await this.#read({ before: first.start });
      pages.unshift(first);
    }
    return pages;
  }

  async #read(cursor: Args<'run.transcript'>['cursor']): Promise<Page> {
    const page = await request('run.transcript', { ...this.#source, cursor });
    return { ...page, weight: page.records.reduce((sum, record) => sum + weigh(record), 0) };
  }

  // One at a time, because each read starts from where the pages end.
  #change(next: (pages: readonly Page[]) => Promise<readonly Page[]>): Promise<void> {
    this.#queue = this.#queue.then(async () => {
      try {
        this.store.setState({ pages: await next(this.store.getState().pages ?? []), problem: undefined });
      } catch (error) {
        this.store.setState({ problem: toProblem(error) });
      }
    });
    return this.#queue;
  }
}

function weightOf(pages: readonly Page[]): number {
  return pages.reduce((sum, page) => sum + page.weight + 20, 0);
}

function weigh(record: TranscriptRecord): number {
  if (record.type !== 'entry') return 0;
  const { entry } = record;
  return 80 + (entry.kind === 'tool' ? entry.title.length + (entry.detail?.length ?? 0) : entry.text.length);
}
