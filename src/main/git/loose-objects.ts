// Writes git's loose objects without git. For a handful of small ones, starting git
// and its detour through a pack cost several times as much as the writing.
import { hash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import type { FlushedFile } from './flushed.ts';
import { hashNameOf, type Store, storePath } from './store.ts';

type ObjectType = 'blob' | 'tree' | 'commit';

export interface LooseObjects {
  /** Gives the object's id. */
  add(type: ObjectType, content: Buffer): string;
  /** The files of those that the store lacks, in the order added. */
  files(): FlushedFile[];
}

/** `like` is any id in the store. */
export function hashObject(type: ObjectType, content: Buffer, like: string): { id: string; bytes: Buffer } {
  const bytes = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
  return { id: hash(hashNameOf(like), bytes), bytes };
}

/** A smaller file takes a whole block of the disk anyway, and setting zlib up costs more than all else here. */
const WORTH_COMPRESSING_BYTES = 4000;

/** For few bytes, the one stored block that RFC 1950 and 1951 allow. */
function asZlib(bytes: Buffer): Buffer {
  if (bytes.length >= WORTH_COMPRESSING_BYTES) return deflateSync(bytes, { level: 1 });
  const [head, adler] = [Buffer.of(0x78, 0x01, 0x01, 0, 0, 0, 0), Buffer.alloc(4)];
  head.writeUInt16LE(bytes.length, 3);
  head.writeUInt16LE(bytes.length ^ 0xffff, 5);
  let [sum, sumOfSums] = [1, 0];
  for (let at = 0; at < bytes.length; at++) {
    sum += bytes[at] ?? 0;
    sumOfSums = (sumOfSums + sum) % 65_521;
  }
  adler.writeUInt16BE(sumOfSums);
  adler.writeUInt16BE(sum % 65_521, 2);
  return Buffer.concat([head, bytes, adler]);
}

export function looseObjects(store: Store, like: string): LooseObjects {
  const objects = new Map<string, Buffer>();
  const root = storePath(store, 'objects');

  function fileOf([id, bytes]: [string, Buffer]): FlushedFile[] {
    const folder = `${root}/${id.slice(0, 2)}`;
    const file = `${folder}/${id.slice(2)}`;
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
    else if (existsSync(file)) return [];
    // Git prunes a draft of this name, should a crash leave it.
    return [{ file, draft: `${folder}/tmp_obj_${randomUUID()}`, content: [asZlib(bytes)] }];
  }

  return {
    add(type, content) {
      const { id, bytes } = hashObject(type, content, like);
      objects.set(id, bytes);
      return id;
    },
    files: () => [...objects].flatMap(fileOf),
  };
}
