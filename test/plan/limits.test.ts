import { expect, test } from 'vitest';
import { type Lab, openLab } from '../support/lab.ts';

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('');
const task = 'tasks: [{ id: a, run: ls }]\n';

const hostile: Record<string, [() => string, RegExp]> = {
  'over 5 MB': [() => `${task}# ${'x'.repeat(5 * 2 ** 20)}`, /size limit of 5 MB/],
  '5 MB of tiny tasks': [() => `tasks:\n${lines(200_000, (index) => `- {id: t${index}, run: l}\n`)}`, /5,000/],
  '5 MB of list items': [() => `${task}args: { a: [${'1,'.repeat(2_500_000)}] }\n`, /limit of 1,000,000/],
  '5,001 tasks': [() => `tasks:\n${lines(5001, (index) => `- {id: t${index}, run: l}\n`)}`, /5,000/],
  '1,001 items': [() => `tasks: [{ id: a, run: ls, for_each: [${lines(1001, (index) => `${index},`)}] }]`, /1,000/],
  'concurrency 65': [() => `${task}concurrency: 65\n`, /concurrency.*64/],
  'a million brackets': [() => `${task}args: { a: ${'['.repeat(1e6)}${']'.repeat(1e6)} }\n`, /100/],
  'a million nested lists': [() => `${task}args:\n  a:\n  ${'- '.repeat(1e6)}x\n`, /100/],
  'aliases that multiply': [
    () => `${task}args:\n  a0: &a0 text\n${lines(30, (n) => `  a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`)}`,
    /alias.*5 MB/is,
  ],
};

/** The cap is on processor time, which other work on the machine does not stretch. */
async function validateUnderCaps(lab: Lab, file: string) {
  const node = lab.write(
    'capped',
    `#!/bin/sh\nulimit -t 10\nexec '${process.execPath}' --max-old-space-size=200 "$@"`,
    0o755,
  );
  const { code, json } = await lab.start(['validate', file, '--json'], { node }).ended;
  return [code, json?.problems.map(({ message }: any) => message)];
}

test.each(Object.keys(hostile))('a plan with %s is refused by name, under a cap on memory and time', async (name) => {
  await using lab = await openLab();
  const [text, limit] = hostile[name];
  expect(await validateUnderCaps(lab, lab.write('plan.yaml', text()))).toEqual([2, [expect.stringMatching(limit)]]);
});

test('a file with no end is refused', async () => {
  await using lab = await openLab();
  expect(await validateUnderCaps(lab, '/dev/zero')).toEqual([2, ['/dev/zero is not a regular file.']]);
});
