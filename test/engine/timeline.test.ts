import { expect, test } from 'vitest';
import { taskTime } from '../../src/shared/run/views/timeline.ts';

test('a task’s time leaves out the pause in which its run waited for a person', () => {
  const run: any = { periods: [{ from: 1000, to: 8000 }, { from: 60_000 }], leaves: new Map() };
  const timeOf = (task: any) => taskTime(run, { spec: {}, leafIds: [], ...task }, 65_000);
  expect(timeOf({ startedAt: 2000, endedAt: 61_000 })).toBe(7000);
  expect(timeOf({ startedAt: 2000 })).toBe(11_000);
  expect(timeOf({})).toBeUndefined();

  const attempts = [{ reservedAt: 1000, endedAt: 4000 }, { reservedAt: 3000, endedAt: 59_000 }, { reservedAt: 62_000 }];
  run.leaves.set('a', { attempts });
  expect(timeOf({ startedAt: 62_000, leafIds: ['a'] })).toBe(7000 + 3000);
});
