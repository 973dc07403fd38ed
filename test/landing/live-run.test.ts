import { expect, test } from 'vitest';
import { openLab, statusesOf, taskOf } from '../support/lab.ts';
import { planOf, revise } from './support.ts';

test('a revision is chosen and a conflict is resolved while the run goes on', async () => {
  await using lab = await openLab({ files: { 'f.txt': 'old\n' } });
  const slow = 'until test -e "$LAB/marks/go"; do sleep 0.05; done';
  await lab.run(planOf(lab, { left: 'echo left > f.txt', right: 'echo right > f.txt', slow }), '--detach');
  const textOf = async (id: string) => {
    const task = taskOf(await lab.status(), id);
    return task?.status === 'done' && task.receipt.text;
  };
  for (const id of ['left', 'right']) await expect.poll(() => textOf(id)).toBe(`Did ${id}.\n`);
  await revise(lab, 'left', 'touch mistake');
  await expect.poll(() => textOf('left')).toBe('Revised left.\n');
  expect((await lab.fanfold('choose', 'last', 'left', '--revision', '1')).code).toBe(0);
  expect(await textOf('left')).toBe('Did left.\n');

  lab.write('right.sh', 'echo both > f.txt; echo Kept both.');
  expect((await lab.fanfold('resolve', 'last')).code).toBe(0);
  await expect.poll(() => textOf('resolve')).toBe('Kept both.\n');
  expect(statusesOf(await lab.status()).slow).toBe('running');

  lab.mark('go');
  expect((await lab.fanfold('watch', 'last')).code).toBe(0);
  await lab.fanfold('apply', 'last');
  expect(lab.shell('cat f.txt; ls')).toBe('both\nf.txt');
});
