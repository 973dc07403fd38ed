import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileDiffs } from '../../src/main/engine/review/file-diffs.ts';
import { chosenParts } from '../../src/renderer/review/choice.ts';
import { parseDiff, rowsOf } from '../../src/renderer/review/lines.ts';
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
    const { commit, changes, patch } = await lab.task(after);

    const shown = fileDiffs(changes, Buffer.from(patch));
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
      const files = chosenParts(shown, Object.fromEntries(shown.map(({ id }, n) => [id, unticked(n)])));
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
