import { readFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { version } from '../../../package.json' with { type: 'json' };
import { ignoringErrors, toProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { type RunSummary, summarize } from '../../shared/run/views/summary.ts';
import { FORMAT } from '../journal/migrations.ts';
import { selectRunPositions } from '../journal/runs.ts';
import { summariesFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { type Reading, readOn, runOf } from './read-run.ts';
import { isWatched } from './watch-lock.ts';

const MOST_SEARCHED_OF_A_RUN = 20_000;

interface Entry {
  position: number;
  summary: RunSummary;
  /** What a search looks in, in lower case. */
  words: string;
  /** Kept while the run is live, so that only its new events are read. */
  reading?: Reading;
}

interface Saved {
  build: string;
  entries: Entry[];
}

/** What a summary holds may differ from one version to the next. */
const BUILD = `${version} ${FORMAT}`;

/** Lists runs again and again, reading only what has changed. */
export class RunHistory {
  readonly #engine: Engine;
  readonly #entries = new Map<string, Entry>();
  #loaded?: Promise<void>;
  #isSaved = true;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Newest first. */
  async list(
    project: string | undefined,
    { search = '', limit = 50 }: { search?: string; limit?: number },
  ): Promise<RunSummary[]> {
    this.#loaded ??= this.#load();
    await this.#loaded;
    const wanted = search.toLowerCase().split(/\s+/).filter(Boolean);
    const runs = await this.#engine.journal.read((db) =>
      selectRunPositions(db, project, wanted.length > 0 ? undefined : limit),
    );
    const found: RunSummary[] = [];
    for (const { id, position } of runs) {
      if (found.length === limit) break;
      const known = this.#entries.get(id);
      // A live run can change without an event, by the death of its owner.
      const entry = known?.position === position && !known.reading ? known : await this.#refresh(id, known);
      if (entry && wanted.every((word) => entry.words.includes(word))) found.push(this.#withWatch(entry.summary));
    }
    return found;
  }

  #withWatch(summary: RunSummary): RunSummary {
    const { id, pull } = summary;
    return pull && isWatched(this.#engine.home, id) ? { ...summary, pull: { ...pull, isWatched: true } } : summary;
  }

  /** Every run of every repository. What had to be read for that is kept for the next process. */
  all(): Promise<RunSummary[]> {
    // In turn, so that two callers do not both read thousands of runs.
    const runs = this.#turn.then(() => this.#readAll());
    this.#turn = runs.catch(() => undefined);
    return runs;
  }

  async #readAll(): Promise<RunSummary[]> {
    const runs = await this.list(undefined, { limit: -1 });
    if (this.#isSaved) return runs;
    this.#isSaved = true;
    const entries = runs.flatMap(({ id }) => this.#entries.get(id) ?? []).filter(({ reading }) => !reading);
    const text = JSON.stringify({ build: BUILD, entries } satisfies Saved);
    await writeFileAtomic(summariesFile(this.#engine.home), text, { mode: 0o600, fsync: false }).catch(() => undefined);
    return runs;
  }

  /** A file that is missing, damaged or from another build only costs time. */
  async #load(): Promise<void> {
    const text = await readFile(summariesFile(this.#engine.home), 'utf8').catch(() => '');
    const saved = ignoringErrors((): Saved | null => JSON.parse(text));
    for (const entry of saved?.build === BUILD ? saved.entries : []) this.#entries.set(entry.summary.id, entry);
  }

  /** A run as it stands, from its new events alone if it is live. */
  async read(runId: string): Promise<Run> {
    return runOf(await readOn(this.#engine, runId, this.#entries.get(runId)?.reading));
  }

  /** Nothing if the run has just been deleted. */
  async #refresh(id: string, known: Entry | undefined): Promise<Entry | undefined> {
    // The journal answers at once, so a long list would otherwise hold up everything else.
    await setImmediate();
    const reading = await readOn(this.#engine, id, known?.reading).catch((error: unknown) => {
      if (toProblem(error).code !== 'not_found') throw error;
    });
    if (!reading) return undefined;
    const run = runOf(reading);
    const entry = {
      position: reading.position,
      summary: summarize(run),
      words: [id, run.info.name, ...run.tasks.keys()].join(' ').slice(0, MOST_SEARCHED_OF_A_RUN).toLowerCase(),
      // One whose owner has died reads as interrupted until it has a new one, which may add no event at first.
      reading: reading.journaled.status === 'running' ? reading : undefined,
    };
    this.#entries.set(id, entry);
    if (!entry.reading) this.#isSaved = false;
    return entry;
  }
}
