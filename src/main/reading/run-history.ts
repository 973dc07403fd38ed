import { setImmediate } from 'node:timers/promises';
import { toProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { type RunSummary, summarize } from '../../shared/run/views/summary.ts';
import { selectRunPositions } from '../journal/runs.ts';
import type { Engine } from '../storage/engine.ts';
import { type Reading, readOn, runOf } from './read-run.ts';

const MOST_SEARCHED_OF_A_RUN = 20_000;

interface Entry {
  position: number;
  summary: RunSummary;
  /** What a search looks in, in lower case. */
  words: string;
  /** Kept while the run is live, so that only its new events are read. */
  reading?: Reading;
}

/** Lists a project's runs again and again, reading only what has changed. */
export class RunHistory {
  readonly #engine: Engine;
  readonly #entries = new Map<string, Entry>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Newest first. */
  async list(project: string, { search = '', limit = 50 }: { search?: string; limit?: number }): Promise<RunSummary[]> {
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
      if (entry && wanted.every((word) => entry.words.includes(word))) found.push(entry.summary);
    }
    return found;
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
      reading: run.status === 'running' ? reading : undefined,
    };
    this.#entries.set(id, entry);
    return entry;
  }
}
