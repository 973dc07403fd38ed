// Version 2 of gitformat-index, the one that git writes with our settings.
import { hash } from 'node:crypto';
import type { BigIntStats, Stats } from 'node:fs';
import { decode } from './paths.ts';
import { hashNameOf } from './store.ts';

/** Where each field lies in an entry. A time is two numbers: seconds and nanoseconds. */
const AT = { ctime: 0, mtime: 8, dev: 16, ino: 20, mode: 24, uid: 28, gid: 32, size: 36, id: 40 };
const FLAG_BYTES = 2;
const SECOND_NS = 1_000_000_000n;

/** A view of the index's bytes, since most entries are only compared. */
export class IndexEntry {
  readonly #index: Buffer;
  readonly #at: number;
  readonly #idBytes: number;

  constructor(index: Buffer, at: number, idBytes: number) {
    this.#index = index;
    this.#at = at;
    this.#idBytes = idBytes;
  }

  get id(): string {
    return this.#index.toString('hex', this.#at + AT.id, this.#at + AT.id + this.#idBytes);
  }

  get mode(): string {
    return this.#number(AT.mode).toString(8);
  }

  get size(): number {
    return this.#number(AT.size);
  }

  matches(stats: Stats): boolean {
    return (
      stats.ctimeMs === this.#time(AT.ctime) &&
      stats.mtimeMs === this.#time(AT.mtime) &&
      stats.size === this.size &&
      stats.ino % 2 ** 32 === this.#number(AT.ino)
    );
  }

  /** Notes a file that was just written with this entry's content and mode. */
  restamp(stats: BigIntStats): void {
    const put = (field: number, value: bigint): void => {
      this.#index.writeUInt32BE(Number(BigInt.asUintN(32, value)), this.#at + field);
    };
    for (const field of ['dev', 'ino', 'uid', 'gid', 'size'] as const) put(AT[field], stats[field]);
    for (const field of ['ctime', 'mtime'] as const) {
      put(AT[field], stats[`${field}Ns`] / SECOND_NS);
      put(AT[field] + 4, stats[`${field}Ns`] % SECOND_NS);
    }
  }

  #number(field: number): number {
    return this.#index.readUInt32BE(this.#at + field);
  }

  #time(field: number): number {
    return this.#number(field) * 1e3 + this.#number(field + 4) / 1e6;
  }
}

export interface IndexFile {
  entries: ReadonlyMap<string, IndexEntry>;
  /** The file's content, with what `restamp` has changed. */
  bytes(): Buffer;
}

/** Nothing for another version. `like` is any id of the repository. */
export function parseIndex(index: Buffer, like: string): IndexFile | undefined {
  if (index.toString('latin1', 0, 8) !== 'DIRC\0\0\0\x02') return undefined;
  const idBytes = like.length / 2;
  const text = index.toString('latin1');
  const entries = new Map<string, IndexEntry>();
  for (let at = 12, left = index.readUInt32BE(8); left > 0; left--) {
    const nameAt = at + AT.id + idBytes + FLAG_BYTES;
    const end = text.indexOf('\0', nameAt);
    const name = text.slice(nameAt, end);
    entries.set(
      /[\x80-\xff]/.test(name) ? decode(index.subarray(nameAt, end)) : name,
      new IndexEntry(index, at, idBytes),
    );
    // One to eight NULs pad an entry to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return {
    entries,
    bytes() {
      const body = index.subarray(0, -idBytes);
      return Buffer.concat([body, hash(hashNameOf(like), body, 'buffer')]);
    },
  };
}
