import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFileDiffs } from '../../src/main/landing/review/file-diffs.ts';
import { parseDiff, rowsOf } from '../../src/renderer/review/lines.ts';
import { selectedParts } from '../../src/renderer/review/selection.ts';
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

test('any choice of the hunks on show applies exactly those, and the rest then gives the full result', async () => {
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
    const apply = (isChosen: boolean) => {
      const unticked = (n: number) => edited[n].edits.flatMap((each, at) => (each.isChosen === isChosen ? [] : [at]));
      const files = selectedParts(shown, Object.fromEntries(shown.map(({ id }, n) => [id, unticked(n)])));
      return lab.apply(commit, files && { only: { from, files } });
    };
    await apply(true);
    expect(onDisk()).toEqual(all(({ edits }, at) => edits[at].isChosen));
    const rest = await apply(false);
    expect(onDisk()).toEqual(after);
    if (rest.files.length > 0) await lab.undo(rest.applyId);
    await lab.apply(commit);
    expect(onDisk()).toEqual(after);
  });
  await fc.assert(property, { seed: 7, numRuns: 6, endOnFailure: true });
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
