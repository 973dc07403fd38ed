import { createHash } from 'node:crypto';
import { constants, existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { copyFile, stat, symlink } from 'node:fs/promises';
import { isAbsolute, join, posix } from 'node:path';
import { FanfoldError } from '../../shared/problem.ts';
import { isGlob } from '../../shared/yaml/fields.ts';
import { blockingParent, explainingDiskErrors, removeAll, statIfAny } from './disk.ts';
import { stampOf } from './inventory.ts';
import { layoutOf } from './layout.ts';
import { decode, encode, globPathspecs, onDisk, parentsOf } from './paths.ts';
import { ignoredAmong, readOnlyGit } from './repository.ts';
import type { Git } from './run-git.ts';
import { requireSlotState, workspaceDir, writeSlotState } from './slot.ts';
import { type Store, storeScratch } from './store.ts';

const INCLUDE_FILE = '.worktreeinclude';
const LARGEST_TEXT_BYTES = 32 * 2 ** 20;

function checkedPattern(pattern: string): string {
  if (isGlob(pattern) && !pattern.includes('\0')) return posix.normalize(pattern).replace(/\/$/, '');
  throw new FanfoldError('bad_input', {
    message: `\`copy\` names "${pattern}", which is not a path among the repository's files.`,
    next: 'Give a path from the top of the repository, such as apps/web/.env.local.',
  });
}

/** As in other tools that read `.worktreeinclude`: ignore syntax, and only files that git also ignores. */
async function included(git: Git, top: string): Promise<string[]> {
  if (!existsSync(join(top, INCLUDE_FILE))) return [];
  return ignoredAmong(git, await git.fields(['ls-files', '-z', '--others', '--ignored', '-X', INCLUDE_FILE]));
}

/** The files that the `copy` patterns (paths, folders or globs, from the top) and `.worktreeinclude` name. */
export function listCopies(store: Store, patterns: string[]): Promise<{ files: string[]; warnings: string[] }> {
  return explainingDiskErrors(async () => {
    if (patterns.length === 0 && !existsSync(join(store.top, INCLUDE_FILE))) return { files: [], warnings: [] };
    await using scratch = storeScratch(store);
    const git = await readOnlyGit(store.top, scratch.dir);
    const found = [await included(git, store.top)];
    const warnings: string[] = [];
    for (const pattern of patterns) {
      const path = checkedPattern(pattern);
      // A plain path needs no search, and may be in a submodule, where git would not look.
      const matches =
        statIfAny(onDisk(store.top, path))?.isDirectory() === false
          ? [path]
          : await git.fields(['ls-files', '-z', '--cached', '--others', '--', ...globPathspecs(path)]);
      const files = matches.filter((match) => !match.endsWith('/'));
      if (files.length === 0) warnings.push(`\`copy\` names ${pattern}, but the repository has no such file.`);
      found.push(files);
    }
    return { files: [...new Set(found.flat())].filter((path) => !path.endsWith('/')).sort(), warnings };
  });
}

/** Rewrites the paths in a text file. It becomes a new file, since the old one may be read-only. */
export function repointFile(file: string, repoint: (text: string) => string): void {
  const stats = statIfAny(file);
  if (!stats?.isFile() || stats.size > LARGEST_TEXT_BYTES) return;
  const text = decode(readFileSync(file));
  const moved = text.includes('\0') ? text : repoint(text);
  if (moved === text) return;
  rmSync(file);
  writeFileSync(file, encode(moved), { mode: stats.mode });
}

/**
 * Copies files of `listCopies` into a prepared workspace, and keeps them out of its captures.
 * Call it after every `prepareWorkspace`, and before `setup`. A file that is in the start commit is not copied.
 */
export function copyIntoWorkspace(
  store: Store,
  slot: string,
  files: string[],
): Promise<{ copied: string[]; warnings: string[] }> {
  return explainingDiskErrors(async () => {
    if (files.length === 0) return { copied: [], warnings: [] };
    const state = requireSlotState(store, slot);
    const dir = workspaceDir(store, slot);
    const layout = await layoutOf(store, state.start);
    const wanted = new Set(files.filter((path) => !layout.files.has(path) && !layout.folders.has(path)));
    const folders = new Set([...wanted].flatMap(parentsOf));
    const isInClone = (path: string) => [wanted, folders, layout.files, layout.folders].some((set) => set.has(path));
    // Noted first, so that not even a capture after a crash can put a secret in a patch.
    writeSlotState(store, slot, { ...state, copied: [...new Set([...state.copied, ...wanted])] });

    const warnings: string[] = [];
    for (const path of wanted) {
      const [source, target] = [onDisk(store.top, path), onDisk(dir, path)];
      const link = statIfAny(source)?.isSymbolicLink() ? decode(readlinkSync(source, 'buffer')) : undefined;
      // Any other link is replaced by its content, or an edit in the clone would reach the original.
      const staysLink = link && !isAbsolute(link) && isInClone(posix.join(posix.dirname(path), link));
      const isFile = (await stat(source).catch(() => undefined))?.isFile();
      if (!(staysLink || isFile) || blockingParent(dir, path)) {
        warnings.push(`${path} was not copied: it is gone, is not a file, or has no place in the workspace.`);
        continue;
      }
      mkdirSync(onDisk(dir, posix.dirname(path)), { recursive: true });
      await removeAll(dir, path);
      if (staysLink) await symlink(readlinkSync(source, 'buffer'), target);
      else await copyFile(source, target, constants.COPYFILE_FICLONE);
    }
    return { copied: [...wanted].filter((path) => !blockingParent(dir, path)), warnings };
  });
}

/** Changes when one of these files under `dir` does, or what it links to. */
export async function stampCopies(dir: string, files: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const path of files) hash.update(`${path}\0${stampOf(await stat(onDisk(dir, path)).catch(() => undefined))}\0`);
  return hash.digest('hex');
}
