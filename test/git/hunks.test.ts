import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { blocksOf, withoutParts } from '../../src/main/git/left-out.ts';
import { diffWithRenames } from '../../src/main/git/trees.ts';
import { readFileDiffs } from '../../src/main/landing/results/file-diffs.ts';
import { parseDiff, rowsOf } from '../../src/renderer/review/lines.ts';
import { rounds } from '../support/depth.ts';
import { writeFiles } from '../support/repo.ts';
import { openLab, read } from './lab.ts';

// Some look like the syntax of a patch, and one has a carriage return that does not end it.
const line = fc.constantFrom('new', 'é 東京', '', '@@ -1 +1 @@', '-- a/x', '\\ No newline', 'a\r@@ -1 +1 @@ b');
const edit = fc.record({ removes: fc.nat(2), adds: fc.array(line, { maxLength: 3 }), isChosen: fc.boolean() });
const file = fc.record({
  edits: fc.array(edit, { minLength: 2, maxLength: 5 }),
  ending: fc.constantFrom('\n', '\r\n'),
  endsBefore: fc.boolean(),
  endsAfter: fc.boolean(),
});
type Edited = typeof file extends fc.Arbitrary<infer Value> ? Value : never;

/** The file with the edits that `takes` says. They are far enough apart to be a hunk each, from its first line to its last. */
function textOf({ edits, ending, endsBefore, endsAfter }: Edited, takes: (at: number) => boolean): string {
  const lines = edits.flatMap(({ removes, adds }, at) => [
    ...Array.from({ length: at === 0 ? 0 : 8 }, (_, n) => `kept ${at}.${n}`),
    ...(takes(at)
      ? [...adds, ...(removes > 0 && adds.at(-1) !== '' ? [] : [`added ${at}`])]
      : Array(removes).fill(`old ${at}`)),
  ]);
  return lines.join(ending) + ((takes(edits.length - 1) ? endsAfter : endsBefore) ? ending : '');
}

test('any choice of the hunks on show applies exactly those, in place of the choice before', async () => {
  const lab = openLab();
  const property = fc.asyncProperty(fc.array(file, { minLength: 8, maxLength: 8 }), async (edited) => {
    const all = (takes: (each: Edited, at: number) => boolean) =>
      Object.fromEntries(edited.map((each, n) => [`${n}.txt`, textOf(each, (at) => takes(each, at))]));
    const [before, after] = [all(() => false), all(() => true)];
    const onDisk = () => Object.fromEntries(Object.keys(before).map((path) => [path, read(lab.top, path)]));
    writeFiles(lab.top, before);
    const from = await lab.snapshot();
    const { commit, changes } = await lab.task(after);

    const { files: shown } = await readFileDiffs(lab.store, from, commit);
    expect(shown).toMatchObject(changes);
    for (const [n, each] of shown.entries()) {
      const count = edited[n].edits.length;
      expect([each.hunks, parseDiff(each)?.hunks.length, rowsOf(parseDiff(each)).at(-1)?.hunk]).toEqual([
        count,
        count,
        count - 1,
      ]);
    }
    const partsWhere = async (isChosen: boolean) => {
      const parts = [];
      for (const [n, change] of (await diffWithRenames(lab.store, from, commit)).entries()) {
        const blocks = await blocksOf(lab.store, change);
        parts.push({ ...change, blocks: blocks!.filter(({ hunk }) => edited[n].edits[hunk].isChosen === isChosen) });
      }
      return parts;
    };
    const chosen = await withoutParts(lab.store, commit, await partsWhere(false));
    const others = await withoutParts(lab.store, commit, await partsWhere(true));
    await lab.apply(commit, { without: await partsWhere(false) });
    expect(onDisk()).toEqual(all(({ edits }, at) => edits[at].isChosen));
    await lab.apply(commit, { without: await partsWhere(true), past: [chosen] });
    expect(onDisk()).toEqual(all(({ edits }, at) => !edits[at].isChosen));
    await lab.apply(commit, { past: [chosen, others] });
    expect(onDisk()).toEqual(after);
  });
  await fc.assert(property, { seed: 7, numRuns: rounds(3, 6), endOnFailure: true });
});

test('the files on show have the counts that git gives, and the first of a large change come alone', async () => {
  const lab = openLab();
  const many = (word: string) =>
    Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`many/${n}.txt`, `${word} ${n}\n`.repeat(200)]));
  const syntax = '++ b/x\n-- a/x\ndiff --git a/x b/x\nGIT binary patch\n';
  writeFiles(lab.top, { ...many('old'), 'a-gone': syntax, 'b-moved': 'kept\n'.repeat(9), link: 'text\n', run: 'x\n' });
  const from = await lab.snapshot();
  const { commit, changes } = await lab.task(
    `sed -i s/old/new/ many/*; sed s/x/y/ a-gone | tac > c-new; rm a-gone link; mv b-moved b-there; ln -s run link;
     chmod +x run; printf 'a\\0b' > d.bin; : > empty`,
  );
  const whole = await readFileDiffs(lab.store, from, commit);
  expect(whole).toMatchObject({ files: changes, isWhole: true });
  expect(whole.files.filter(({ patch }) => patch === undefined).map(({ path }) => path)).toEqual(['d.bin']);

  const first = await readFileDiffs(lab.store, from, commit, true);
  expect(first.isWhole).toBe(false);
  expect(first.files.length).toBeGreaterThan(6);
  expect(first.files).toEqual(whole.files.slice(0, first.files.length));
  expect(await readFileDiffs(lab.store, from, from, true)).toEqual({ files: [], isWhole: true });
});
