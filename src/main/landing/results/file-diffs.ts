import { hash } from 'node:crypto';
import type { FileDiffs } from '../../../shared/window/review.ts';
import { readListedPatch } from '../../git/patch.ts';
import type { Store } from '../../git/store.ts';
import { MODE } from '../../git/trees.ts';

const MOST_BYTES_OF_A_FILE = 4 * 2 ** 20;
const MOST_BYTES_IN_ALL = 64 * 2 ** 20;
const FIRST_BYTES = 2 ** 16;
const NEWLINE = 0x0a;
const [PLUS, MINUS, AT, CAPITAL_G, SMALL_D] = Buffer.from('+-@Gd');

interface Section {
  start: number;
  additions: number;
  deletions: number;
  hunks: number;
  binary: boolean;
}

/** Each changed file with its part of the patch. With `firstOnly`, of a large change only the first few. */
export async function readFileDiffs(store: Store, from: string, to: string, firstOnly = false): Promise<FileDiffs> {
  const { files: all, patch, isCut } = await readListedPatch(store, from, to, firstOnly ? FIRST_BYTES : Infinity);
  const sections = scanPatch(patch);
  let room = MOST_BYTES_IN_ALL;
  const files = all.slice(0, isCut ? sections.length - 1 : undefined).map(({ file, oldBlob, newBlob }, index) => {
    const { start, additions, deletions, hunks, binary } = sections[index] ?? sectionAt(patch.length);
    const bytes = patch.subarray(start, sections[index + 1]?.start);
    const isShown = !binary && bytes.length <= Math.min(room, MOST_BYTES_OF_A_FILE);
    if (isShown) room -= bytes.length;
    const isDivisible = [file.oldMode, file.newMode].every((mode) => mode === MODE.file || mode === MODE.program);
    return {
      ...file,
      ...(oldBlob !== newBlob && { oldBlob, newBlob }),
      additions,
      deletions,
      binary,
      id: hash('sha256', bytes).slice(0, 16),
      hunks: isShown && isDivisible ? Math.max(1, hunks) : 1,
      patch: isShown ? bytes.toString() : undefined,
    };
  });
  return { files, isWhole: !isCut };
}

function sectionAt(start: number): Section {
  return { start, additions: 0, deletions: 0, hunks: 0, binary: false };
}

/** Counts from the patch itself, because asking git for the counts would compare every file a second time. */
function scanPatch(patch: Buffer): Section[] {
  const sections: Section[] = [];
  let section = sectionAt(0);
  let header = '';
  let isInHunks = false;
  for (let at = 0, end = 0; at < patch.length; at = end) {
    end = patch.indexOf(NEWLINE, at) + 1 || patch.length;
    const first = patch[at];
    if (isInHunks && first === PLUS) section.additions++;
    else if (isInHunks && first === MINUS) section.deletions++;
    else if (first === AT) {
      isInHunks = true;
      section.hunks++;
    } else if (first === CAPITAL_G || first === SMALL_D) {
      const line = patch.toString('latin1', at, end);
      if (line === 'GIT binary patch\n') section.binary = true;
      if (!line.startsWith('diff --git ')) continue;
      isInHunks = false;
      // A file that became a link has two parts under the same header.
      if (line === header) continue;
      header = line;
      section = sectionAt(at);
      sections.push(section);
    }
  }
  return sections;
}
