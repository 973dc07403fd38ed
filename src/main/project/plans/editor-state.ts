// What the editor remembers of a project, in the data folder: unsaved plans, and the commands already shown.
// All of it is synchronous, so that the last keystroke before a quit is on disk, and in order.
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import type { UnsavedPlan } from '../../../shared/plan/stored.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { digest } from '../../storage/hash.ts';

const Unsaved = z.object({ file: z.string(), text: z.string(), saved: z.string().nullable() });

function folderOf(home: string, { folder }: Project): string {
  return join(home, 'editor', digest(folder).slice(0, 16));
}

function read<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return ignoringErrors(() => schema.parse(JSON.parse(readFileSync(path, 'utf8'))));
}

function write(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, JSON.stringify(value), { fsync: false, mode: 0o600 });
}

export function readUnsaved(home: string, project: Project): Map<string, UnsavedPlan> {
  const folder = join(folderOf(home, project), 'unsaved');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
  return new Map(
    names.flatMap((name) => read(join(folder, name), Unsaved) ?? []).map(({ file, ...plan }) => [file, plan]),
  );
}

export function keepUnsaved(home: string, project: Project, file: string, { text, saved }: UnsavedPlan): void {
  const path = join(folderOf(home, project), 'unsaved', `${digest(file).slice(0, 16)}.json`);
  if (text === (saved ?? '')) rmSync(path, { force: true });
  else write(path, { file, text, saved });
}

export function acceptedCommands(home: string, project: Project): Set<string> {
  return new Set(read(join(folderOf(home, project), 'accepted.json'), z.array(z.string())));
}

export function acceptCommands(home: string, project: Project, fingerprints: readonly string[]): void {
  const accepted = new Set([...acceptedCommands(home, project), ...fingerprints]);
  write(join(folderOf(home, project), 'accepted.json'), [...accepted]);
}
