// Moves a CLI's session between machines, as the files that the CLI keeps of it.

import { globSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import type { Agent } from '../../shared/agents/agent.ts';
import { taskEnvironment } from '../process/environment.ts';
import { DRIVERS } from './registry.ts';
import type { Masker } from './secrets.ts';

/** The text of each file, by its path in the CLI's folder. */
export type SessionFiles = Record<string, string>;

interface Session {
  agent: Pick<Agent, 'harness' | 'env'>;
  id: string;
}

async function locate({ agent, id }: Session): Promise<{ folder: string; globs: string[] } | undefined> {
  // An agent reports the id, and it goes into a pattern.
  if (!/^[\w-]+$/.test(id)) return undefined;
  return DRIVERS[agent.harness].sessionFiles?.(await taskEnvironment(agent.env), id);
}

/** Empty if the session is not here, or the CLI's cannot be moved. */
export async function readSession(session: Session, masker: Masker): Promise<SessionFiles> {
  const { folder = '', globs = [] } = (await locate(session)) ?? {};
  return Object.fromEntries(
    globSync(globs, { cwd: folder }).map((path) => [
      path.replaceAll(sep, '/'),
      masker.mask(readFileSync(join(folder, path), 'utf8')),
    ]),
  );
}

/** Makes the session here what `files` say. One that is so already keeps what was masked in them. */
export async function putSession(session: Session, files: SessionFiles, masker: Masker): Promise<void> {
  const [place, present] = [await locate(session), await readSession(session, masker)];
  if (!place || isDeepStrictEqual(present, files)) return;
  // Another machine must not write the CLI's settings.
  const sent = Object.entries(files).filter(
    ([path]) => !/\.\.|\\/.test(path) && place.globs.some((glob) => posix.matchesGlob(path, glob)),
  );
  if (sent.length === 0) return;
  for (const [path, text] of sent) {
    mkdirSync(dirname(join(place.folder, path)), { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(place.folder, path), text, { mode: 0o600 });
  }
  for (const path of Object.keys(present)) if (!Object.hasOwn(files, path)) rmSync(join(place.folder, path));
}
