import { expect, test } from 'vitest';
import { taskTime } from '../../src/shared/run/timeline.ts';

test('a task’s time leaves out the pause in which its run waited for a person', () => {
  const run: any = { spells: [{ from: 1000, to: 8000 }, { from: 60_000 }] };
  const timeOf = (task: any) => taskTime(run, task, 65_000);
  expect(timeOf({ startedAt: 2000, endedAt: 61_000 })).toBe(7000);
  expect(timeOf({ startedAt: 2000 })).toBe(11_000);
  expect(timeOf({})).toBeUndefined();
});
