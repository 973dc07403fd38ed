import { hash } from 'node:crypto';
import type { FileChange } from '../../../shared/changes.ts';
import type { FileDiff } from '../../../shared/review.ts';
import { MODE } from '../../git/trees.ts';

const MOST_BYTES_OF_A_FILE = 4 * 2 ** 20;
const MOST_BYTES_IN_ALL = 64 * 2 ** 20;
// Enough for the header of a rename between two paths of the greatest length.
const HEADER_BYTES = 80_000;

/** Gives each file its part of the patch. Git lists both in the same order. */
export function fileDiffs(files: FileChange[], patch: Uint8Array): FileDiff[] {
  const sections = splitPatch(Buffer.from(patch.buffer, patch.byteOffset, patch.length));
  let room = MOST_BYTES_IN_ALL;
  return files.map((file, index) => {
    const section = sections[index] ?? Buffer.alloc(0);
    const [, oldBlob, newBlob] = /\nindex (\w+)\.\.(\w+)/.exec(section.toString('latin1', 0, HEADER_BYTES)) ?? [];
    const listed = {
      ...file,
      id: hash('sha256', section).slice(0, 16),
      hunks: 1,
      oldBlob: file.status === 'added' ? undefined : oldBlob,
      newBlob: file.status === 'deleted' ? undefined : newBlob,
    };
    if (file.binary || section.length > Math.min(room, MOST_BYTES_OF_A_FILE)) return listed;
    room -= section.length;
    const text = section.toString();
    const isDivisible = [file.oldMode, file.newMode].every((mode) => mode === MODE.file || mode === MODE.program);
    return { ...listed, patch: text, hunks: isDivisible ? Math.max(1, text.split('\n@@ ').length - 1) : 1 };
  });
}

function splitPatch(patch: Buffer): Buffer[] {
  const starts: number[] = [];
  let lastHeader: string | undefined;
  for (let at = 0; at < patch.length; at = patch.indexOf('\ndiff --git ', at) + 1 || patch.length) {
    const header = patch.toString('latin1', at, patch.indexOf('\n', at));
    // A file that became a link has two sections under the same header.
    if (header !== lastHeader) starts.push(at);
    lastHeader = header;
  }
  return starts.map((start, index) => patch.subarray(start, starts[index + 1]));
}
