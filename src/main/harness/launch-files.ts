import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Launch } from './adapter.ts';

/** Short, because tools put sockets in it and a socket's path holds about 100 bytes. */
export function newTempDir(): string {
  return join(tmpdir(), `fanfold-${randomUUID().slice(0, 8)}`);
}

/** The files around one launch. Disposing removes the temporary ones. */
interface LaunchFiles extends AsyncDisposable {
  write(): Promise<void>;
  removeLitter(): Promise<void>;
}

export function launchFiles(launch: Launch, tempDir: string): LaunchFiles {
  const litter = launch.litter?.filter((path) => !existsSync(path)) ?? [];
  let made = false;
  return {
    async write() {
      if (!launch.files) return;
      await mkdir(tempDir, { mode: 0o700 });
      made = true;
      for (const [path, content] of Object.entries(launch.files)) await writeFile(path, content);
    },
    async removeLitter() {
      // rmdir spares a folder with anything in it.
      await Promise.allSettled(litter.map((path) => rmdir(path)));
    },
    async [Symbol.asyncDispose]() {
      // A failure to tidy is no reason to lose an answer.
      if (made) await rm(tempDir, { recursive: true, force: true }).catch(() => {});
    },
  };
}
