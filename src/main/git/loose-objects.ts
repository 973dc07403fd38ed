// Writes git's loose objects without git. For a handful of small ones, starting git
// and its detour through a pack cost several times as much as the writing.
import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { writeFlushed } from './disk.ts';
import { type Store, storePath } from './store.ts';

type ObjectType = 'blob' | 'tree' | 'commit';

export interface LooseObjects {
  /** Gives the object's id. */
  add(type: ObjectType, content: Buffer): string;
  /** All that was added is in the store, and on disk, once this resolves. */
  save(): Promise<void>;
}

/** `like` is any id in the store, whose length tells the hash function. */
export function hashObject(type: ObjectType, content: Buffer, like: string): { id: string; bytes: Buffer } {
  const bytes = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
  return { id: hash(like.length === 64 ? 'sha256' : 'sha1', bytes), bytes };
}

export function looseObjects(store: Store, like: string): LooseObjects {
  const objects = new Map<string, Buffer>();

  async function write(id: string, bytes: Buffer): Promise<void> {
    const file = storePath(store, 'objects', id.slice(0, 2), id.slice(2));
    if (existsSync(file)) return;
    if (!existsSync(dirname(file))) await mkdir(dirname(file), { recursive: true });
    // Git prunes a draft of this name, should a crash leave it.
    const draft = join(dirname(file), `tmp_obj_${randomUUID()}`);
    await writeFlushed(file, draft, deflateSync(bytes, { level: 1 }));
  }

  return {
    add(type, content) {
      const { id, bytes } = hashObject(type, content, like);
      objects.set(id, bytes);
      return id;
    },
    async save() {
      const writes = await Promise.allSettled([...objects].map(([id, bytes]) => write(id, bytes)));
      for (const result of writes) if (result.status === 'rejected') throw result.reason;
    },
  };
}
