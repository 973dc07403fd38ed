// A host's settings file, read and written back in its own encoding, through any link.
import { existsSync } from 'node:fs';
import { access, constants, mkdir, readFile, readlink, realpath, rmdir, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hasCode, messageOf } from '../../../shared/problem.ts';

const BOM = '\uFEFF';

/** Why a file must be left alone. The message reads on from the file's name. */
export class Unusable extends Error {}

export interface SettingsFile {
  path: string;
  /** Empty if there is no file. */
  text: string;
  bom: string;
}

export function lineEnding(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

export async function readSettings(path: string): Promise<SettingsFile> {
  try {
    if (!(await stat(path)).isFile()) throw new Error('it is not a regular file');
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await readFile(path));
    const bom = text.startsWith(BOM) ? BOM : '';
    return { path, text: text.slice(bom.length), bom };
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return { path, text: '', bom: '' };
    throw new Unusable(`cannot be read (${messageOf(error)})`);
  }
}

/** A write by renaming would otherwise replace a file that its owner made read-only. */
export async function checkWritable(path: string): Promise<void> {
  const target = await targetOf(path);
  try {
    await access(target, constants.W_OK);
    if ((await stat(target)).isFile()) await access(dirname(target), constants.W_OK);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return checkWritable(dirname(target));
    throw new Unusable(`cannot be written (${messageOf(error)})`);
  }
}

/** A repository could otherwise have a file made anywhere, by shipping a link to it. */
export async function checkNotDangling(path: string): Promise<void> {
  const target = await targetOf(path);
  if (target !== path && !existsSync(target)) throw new Unusable(`is a link to ${target}, which does not exist`);
}

/** `isPrivate` is for a new file: a host goes on to keep its account's details in some of these. */
export async function writeSettings({ path, text, bom }: SettingsFile, isPrivate: boolean): Promise<void> {
  const target = await targetOf(path);
  const isNew = !existsSync(target);
  await mkdir(dirname(target), { recursive: true });
  await writeFileAtomic(target, bom + text, isNew && isPrivate ? { mode: 0o600 } : {});
}

/** The folders that a write of the file would make. */
export function missingFolders(file: string): string[] {
  const folder = dirname(file);
  return existsSync(folder) || folder === file ? [] : [folder, ...missingFolders(folder)];
}

/** Innermost first. One that has something in it stays. */
export async function removeEmptyFolders(folders: string[]): Promise<void> {
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) await rmdir(folder).catch(() => undefined);
}

/** Follows links, also to a file that does not exist yet. */
export async function targetOf(path: string): Promise<string> {
  const link = await readlink(path).catch(() => undefined);
  return link === undefined ? path : targetOf(resolve(await realpath(dirname(path)), link));
}
