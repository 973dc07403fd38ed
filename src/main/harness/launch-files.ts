import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Launch } from './common/adapter.ts';

/** Short, because tools put sockets in it and a socket's path holds about 100 bytes. */
export function newTempDir(): string {
  return join(tmpdir(), `fanfold-${randomUUID().slice(0, 8)}`);
}

type LaunchFiles = AsyncDisposable & { write(): Promise<void>; removeLeftovers(): Promise<void> };

/** The files of one launch. Disposing removes the temporary ones. */
export function launchFiles(launch: Launch, tempDir: string): LaunchFiles {
  const leftovers = launch.leftovers?.filter((path) => !existsSync(path)) ?? [];
  let made = false;
  return {
    async write() {
      if (!launch.files) return;
      await mkdir(tempDir, { mode: 0o700 });
      made = true;
      for (const [path, content] of Object.entries(launch.files)) await writeFile(path, content);
    },
    async removeLeftovers() {
      // rmdir removes only empty folders, so no work is lost.
      await Promise.allSettled(leftovers.map((path) => rmdir(path)));
    },
    async [Symbol.asyncDispose]() {
      // A failure to tidy is no reason to lose an answer.
      if (made) await rm(tempDir, { recursive: true, force: true }).catch(() => {});
    },
  };
}
