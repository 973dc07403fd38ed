// What a clone takes over from the source besides commits, as it was when a run began.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { namesIn, readIfAny } from './disk.ts';
import { safeName } from './paths.ts';
import { commonDirOf } from './repository.ts';
import { Git } from './run-git.ts';
import type { Store } from './store.ts';

const SourceNotes = z.object({
  /** Branches and tags, as lines of a `packed-refs` file. */
  refs: z.string(),
  /** The ignore rules that live outside the working tree. */
  excludes: z.string(),
  /** The user's settings name one folder of hooks for every repository. */
  hasHooksPath: z.boolean().optional(),
});
export type SourceNotes = z.output<typeof SourceNotes>;

const folderOf = (store: Store): string => join(store.dir, 'sources');

export function sourceNotesPath(store: Store, runId: string): string {
  return join(folderOf(store), `${safeName(runId)}.json`);
}

function parse(file: string): SourceNotes | undefined {
  const text = readIfAny(file);
  return text === undefined ? undefined : SourceNotes.parse(JSON.parse(text));
}

export function readSourceNotes(store: Store, runId: string): SourceNotes {
  return parse(sourceNotesPath(store, runId)) ?? { refs: '', excludes: '' };
}

export async function writeSourceNotes(store: Store, runId: string, notes: SourceNotes): Promise<void> {
  mkdirSync(folderOf(store), { recursive: true });
  await writeFileAtomic(sourceNotesPath(store, runId), JSON.stringify(notes));
}

/** The objects that some run's clones see as a branch or a tag. */
export function notedTips(store: Store): Set<string> {
  const files = namesIn(folderOf(store)).filter((name) => name.endsWith('.json'));
  return new Set(files.flatMap((name) => parse(join(folderOf(store), name))?.refs.match(/^\w+/gm) ?? []));
}

export async function readUserSettings(top: string): Promise<Omit<SourceNotes, 'refs'>> {
  const query = ['config', '--path', '--show-scope', '--get-regexp', '^core\\.(excludesfile|hookspath)$'];
  const [settings, commonDir] = await Promise.all([Git.user(top).text(query, { allow: [1] }), commonDirOf(top)]);
  const configured = [...settings.matchAll(/^\w+\tcore\.excludesfile (.*)$/gm)].at(-1)?.[1];
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  const texts = [resolve(top, configured || usual), join(commonDir, 'info', 'exclude')].map(
    (file) => readIfAny(file) ?? '',
  );
  return {
    excludes: texts.map((text) => `${text.replace(/^\uFEFF/, '')}\n`).join(''),
    hasHooksPath: /^(global|system)\tcore\.hookspath/m.test(settings),
  };
}
