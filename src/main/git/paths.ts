// Git's paths are bytes. Here they are strings in which a byte that is not UTF-8 is a lone surrogate,
// so that every name survives JSON and comes back as the same bytes.
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';

const ESCAPE = 0xdc00;

export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let at = 0; at < bytes.length; ) {
    const byte = bytes.readUInt8(at);
    const character = bytes.subarray(at, at + (byte < 0x80 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4));
    const valid = isUtf8(character);
    text += valid ? character.toString() : String.fromCharCode(ESCAPE + byte);
    at += valid ? character.length : 1;
  }
  return text;
}

export function encode(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  return Buffer.concat(
    [...text].map((char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - ESCAPE))),
  );
}

/** The fields of `-z` output. */
export function splitFields(bytes: Buffer): string[] {
  return decode(bytes).split('\0').slice(0, -1);
}

export function joinFields(fields: readonly string[]): Buffer {
  return encode(fields.map((field) => `${field}\0`).join(''));
}

export function asFsPath(path: string): string | Buffer {
  return path.isWellFormed() ? path : encode(path);
}

/** A git path under `dir`, as `node:fs` takes it. */
export function onDisk(dir: string, path: string): string | Buffer {
  return asFsPath(`${dir}/${path}`);
}

/** The folders above a path, outermost first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1)) parents.push(path.slice(0, at));
  return parents;
}

/** Whether `path` is one of `roots` or lies inside one. */
export function isWithin(roots: ReadonlySet<string>, path: string): boolean {
  return roots.size > 0 && (roots.has(path) || parentsOf(path).some((parent) => roots.has(parent)));
}

/** Literal pathspecs, or nothing if a command line cannot carry these paths. */
export function asPathspecs(paths: readonly string[]): string[] | undefined {
  const specs = paths.map((path) => `:(literal)${path}`);
  const all = specs.join(' ');
  return all.length < 16_000 && all.isWellFormed() ? specs : undefined;
}

/** Pathspecs for a glob from the top, and for all inside the folders that it matches. Git knows no `{a,b}`. */
export function globPathspecs(glob: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(glob) ?? [];
  if (choices !== undefined) return choices.split(',').flatMap((choice) => globPathspecs(before + choice + after));
  const path = posix.normalize(glob).replace(/\/$/, '');
  return [`:(glob)${path}`, `:(glob)${path}/**`];
}

/** Spellings of `.git` that some file system honours. Git refuses to check them out. */
export const RESERVED_NAME = /(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i;

/** An ignore pattern that matches only this path. */
export function asIgnorePattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`;
}

/** Any id as one part of a file name or a ref. Different ids stay different. */
export function safeName(id: string): string {
  return id.replace(/[^\w-]/gu, (char) => encode(char).toString('hex').replace(/../g, '%$&')) || '%';
}

export function fromSafeName(name: string): string {
  if (name === '%') return '';
  return name.replace(/(%[0-9a-f]{2})+/g, (bytes) => decode(Buffer.from(bytes.replaceAll('%', ''), 'hex')));
}
