// What a worker notes of an attempt, on disk, until its result is in the exchange. After a crash it is enough to report it.

import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { ignoringErrors } from '../../shared/problem.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { Job, PortableAgent } from '../executor/executor.ts';
import { namesIn, removeAll } from '../git/disk.ts';
import { safeName } from '../git/paths.ts';
import type { Dispatch, Fact, Progress } from '../pool/protocol.ts';
import { attemptRecords } from '../reading/transcript/transcript.ts';
import { type TranscriptWriter, writeTranscript } from '../reading/transcript/transcript-writer.ts';

/** A heartbeat carries the records of this last while, so that an owner that misses a few has no gap. */
const [RECENT_MS, RECENT_BYTES] = [1500, 128 * 1024];
/** Temporal refuses a payload of 2 MB. */
const READ_BYTES = 500 * 1024;
/** The rest of a longer transcript comes with the result. */
const LIVE_BYTES = 32 * 2 ** 20;
const MOST_WARNINGS = 50;

export interface Note {
  dispatch: Dispatch;
  /** Less its prompt. */
  job: Job<PortableAgent>;
  copy?: string[];
  hasClone: boolean;
  isCaptured: boolean;
  /** Its result is in the store, and has only to be pushed. */
  isPacked?: boolean;
}

export class AttemptLog {
  facts: Fact[] = [];
  readonly #dir: string;
  readonly #transcript: TranscriptWriter;
  #recent: { at: number; bytes: number; record: TranscriptRecord }[] = [];
  #count = 0;
  #bytes = 0;

  constructor(home: string, id: string) {
    this.#dir = join(home, 'attempts', safeName(id));
    this.#transcript = writeTranscript(this.#file, 1, async (message) => this.addFact({ type: 'warning', message }));
  }

  static leftIn(home: string): Note[] {
    const folder = join(home, 'attempts');
    return namesIn(folder).flatMap(
      (name): Note | [] =>
        ignoringErrors(() => JSON.parse(readFileSync(join(folder, name, 'note.json'), 'utf8'))) ?? [],
    );
  }

  get #file(): string {
    return join(this.#dir, 'transcript.jsonl');
  }

  async note(note: Note): Promise<void> {
    mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(this.#dir, 'note.json'), JSON.stringify(note));
  }

  addFact(fact: Fact): void {
    if (fact.type === 'warning' && this.facts.length > MOST_WARNINGS) return;
    this.facts = [...this.facts.filter(({ type }) => type !== fact.type || type === 'warning'), fact];
  }

  async addRecords(records: TranscriptRecord[]): Promise<void> {
    await this.#transcript.append(records);
    for (const record of this.#bytes < LIVE_BYTES ? records : []) {
      const bytes = Buffer.byteLength(JSON.stringify(record));
      this.#recent.push({ at: performance.now(), bytes, record });
      this.#count += 1;
      this.#bytes += bytes;
    }
  }

  progress(): Pick<Progress, 'facts' | 'records' | 'from'> {
    let room = RECENT_BYTES;
    const last = this.#recent.findLastIndex(({ at, bytes }) => {
      room -= bytes;
      return room < 0 || performance.now() - at > RECENT_MS;
    });
    this.#recent = this.#recent.slice(last + 1);
    const records = this.#recent.map(({ record }) => record);
    return { facts: this.facts, records, from: this.#count - records.length };
  }

  records(): AsyncIterable<TranscriptRecord> {
    return attemptRecords(this.#file, 1);
  }

  /** As many as fit in one answer. */
  async read(from: number): Promise<TranscriptRecord[]> {
    const records: TranscriptRecord[] = [];
    let [number, room] = [0, READ_BYTES];
    for await (const record of this.records()) {
      if (number++ < from) continue;
      room -= Buffer.byteLength(JSON.stringify(record));
      if (number > this.#count || room < (records.length > 0 ? 0 : -2 * READ_BYTES)) break;
      records.push(record);
    }
    return records;
  }

  /** Nothing can be added afterwards. */
  async whole(): Promise<Buffer> {
    await this.#transcript[Symbol.asyncDispose]();
    return ignoringErrors(() => readFileSync(this.#file)) ?? Buffer.alloc(0);
  }

  remove(): Promise<void> {
    return removeAll(this.#dir);
  }
}
