import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { placeTasks, setTaskKeys } from '../../src/shared/plan/edit/edits.ts';
import { retype } from '../../src/shared/yaml/offsets.ts';
import { readSource, treeOf } from '../../src/shared/yaml/source.ts';

const plan = `# top
name: Limits
args:
  a: 1
  b: [x, y]
  c:
tasks:
  - id: a
    prompt: One # short
  # between
  - id: b
    prompt: |+
      Two

  - { id: c, run: "three" }
  - id: d
    depends_on:
    - a
    prompt: plain
      and folded
  - id: e
copy:
- .env
- b
- c
layout:
  a: [0, 0]
  b: [1, 1]
  c: [2, 2]
`;

/** The offsets that edits rely on: all but the end of a block map or list. */
const spans = (node) =>
  node && [
    node.range[0],
    node.items && !node.flow ? undefined : node.range[1],
    node.items?.map((item) => (item.range ? spans(item) : [spans(item.key), spans(item.value)])),
  ];
const reading = (source) => ({ ...source, spans: source.root && spans(treeOf(source)) });

const piece = fc.constantFrom(
  ...'ax :-#"\'[]{},|>?\t\n\n\n',
  ...['  ', '- ', ': ', '  - id: n\n', '  n: 1\n', 'top: 1\n', '&x ', '*x', '!!str ', '<<: ', '---\n', '...\n', '\r\n'],
);
const splice = fc.tuple(fc.nat(), fc.boolean(), fc.constantFrom(0, 0, 1, 2, 9, 40), fc.array(piece, { maxLength: 2 }));

test.each([
  ['LF', plan],
  ['CRLF', plan.replaceAll('\n', '\r\n')],
])('reading only what changed gives what a whole reading gives, with %s', async (_name, start) => {
  await fc.assert(
    fc.property(fc.array(splice, { minLength: 1, maxLength: 6 }), (splices) => {
      let source = readSource(start);
      for (const [place, atLineStart, length, pieces] of splices) {
        const { text } = source;
        const at = atLineStart ? text.lastIndexOf('\n', place % text.length) + 1 : place % (text.length + 1);
        const next = readSource(text.slice(0, at) + pieces.join('') + text.slice(at + length), source);
        expect(reading(next), next.text).toEqual(reading(readSource(next.text)));
        if (next.root) source = next;
      }
    }),
    { seed: 5, numRuns: 100 },
  );
});

test('an edit reads no task again but the one it changes', () => {
  const source = readSource(plan);
  const kept = (edited) =>
    edited.root.entries.get('tasks').items.map((node, i) => node === source.root!.entries!.get('tasks')!.items![i]);
  const moved = placeTasks(source, new Map([['b', [100, 100]]]));
  expect(kept(moved)).toEqual([true, true, true, true, true]);
  expect(kept(setTaskKeys(moved, 'c', { run: 'longer than before' }))).toEqual([true, true, false, true, true]);
});

test('typing keeps each line’s own ending', () => {
  expect(retype('a\r\nb\nc\r\n', 'a\nb\nc\nd\n')).toBe('a\r\nb\nc\r\nd\r\n');
  expect(retype('a\r\nb\nc\r\n', 'ab\nc\n')).toBe('ab\nc\r\n');
});
