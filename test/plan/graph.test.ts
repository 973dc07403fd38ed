import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  ancestorsOf,
  ancestorTest,
  cycleClosedBy,
  descendantsOf,
  findCycles,
} from '../../src/shared/graph/relations.ts';
import { computeWaves, criticalPath, pickRunnable, remainingPathLengths } from '../../src/shared/graph/schedule.ts';
import { buildDepContext, isCut } from '../../src/shared/plan/dep-context.ts';
import { sanitizePlan } from '../../src/shared/plan/sanitize.ts';

const seeded = { seed: 7, numRuns: 400 };
const id = fc.constantFrom('a', 'b', 'c', 'd', 'e', '__proto__', 'constructor', '123', 'é');
const graphs = fc.uniqueArray(fc.record({ id, depends_on: fc.array(id, { maxLength: 2 }) }), {
  selector: (task) => task.id,
});
const isEdge = (tasks, from, to) => tasks.some((task) => task.id === to && task.depends_on.includes(from));

test('whatever order tasks finish in, each starts once, after its dependencies, and only the stuck never do', async () => {
  await fc.assert(
    fc.property(graphs, fc.array(fc.nat(), { minLength: 9 }), (tasks, choices) => {
      const [started, running, done] = [[], [], []];
      do {
        for (const task of pickRunnable(tasks, done, started)) {
          expect(done).toEqual(expect.arrayContaining(task.depends_on));
          expect(started).not.toContain(task.id);
          started.push(task.id);
          running.push(task.id);
        }
      } while (running.length > 0 && done.push(...running.splice(choices[done.length] % running.length, 1)));
      expect(computeWaves(tasks).stuck).toEqual(tasks.map((task) => task.id).filter((id) => !done.includes(id)));
    }),
    seeded,
  );
});

test('each wave is what becomes runnable after those before it, and the critical path crosses them all', async () => {
  await fc.assert(
    fc.property(graphs, (tasks) => {
      const { waves } = computeWaves(tasks);
      for (let index = 0; index <= waves.length; index++) {
        expect(pickRunnable(tasks, waves.slice(0, index).flat()).map((task) => task.id)).toEqual(waves[index] ?? []);
      }
      const path = criticalPath(tasks);
      expect(path).toHaveLength(waves.length);
      expect(path.slice(1).every((id, index) => isEdge(tasks, path[index], id))).toBe(true);
    }),
    seeded,
  );
});

test('ancestors, descendants and cycles agree with each other', async () => {
  await fc.assert(
    fc.property(graphs, (tasks) => {
      const cycles = findCycles(tasks);
      const isAncestor = ancestorTest(tasks);
      const { stuck } = computeWaves(tasks);
      expect(cycles.length > 0).toBe(tasks.some(({ id }) => ancestorsOf(tasks, [id]).has(id)));
      for (const cycle of cycles) {
        expect(cycle[0]).toBe(cycle.at(-1));
        expect(cycle.slice(1).every((id, index) => isEdge(tasks, cycle[index], id))).toBe(true);
      }
      for (const { id: a } of tasks) {
        for (const { id: b } of tasks) {
          const before = ancestorsOf(tasks, [b]).has(a);
          expect(descendantsOf(tasks, [a]).has(b)).toBe(before);
          expect(isAncestor(a, b)).toBe(stuck.includes(b) ? undefined : before);
          expect(cycleClosedBy(tasks, b, a) !== undefined).toBe(before || a === b);
        }
      }
    }),
    { ...seeded, numRuns: 150 },
  );
});

test('a chain of 5,000 tasks overflows nothing', () => {
  const tasks = Array.from({ length: 5000 }, (_, i) => ({ id: `t${i}`, depends_on: i ? [`t${i - 1}`] : [] })).reverse();
  expect(computeWaves(tasks).waves).toHaveLength(5000);
  expect(remainingPathLengths(tasks).get('t0')).toBe(5000);
  expect(ancestorsOf(tasks, ['t4999']).size).toBe(4999);
  expect(cycleClosedBy(tasks, 't4999', 't0')).toHaveLength(5001);
  tasks.at(-1)!.depends_on.push('t4999');
  expect(findCycles(tasks).map((cycle) => cycle.length)).toEqual([5001]);
});

test('sanitising twice equals sanitising once', async () => {
  const entry = fc.oneof(
    fc.jsonValue(),
    fc.record({
      id: fc.oneof(id, id, fc.jsonValue()),
      depends_on: fc.oneof(id, fc.array(fc.oneof(id, fc.jsonValue()))),
    }),
  );
  await fc.assert(
    fc.property(fc.array(entry, { maxLength: 20 }), fc.nat(6), (entries, maxTasks) => {
      const { tasks } = sanitizePlan(entries, { maxTasks });
      expect(tasks.length).toBeLessThanOrEqual(maxTasks);
      expect(sanitizePlan(tasks, { maxTasks })).toEqual({ tasks, repairs: [] });
    }),
    seeded,
  );
});

test('sanitising drops bad ids, then duplicates, then cuts, then mends dependencies, and lists each repair', () => {
  const entries = [
    { id: 1 },
    { id: 'a', task: 'first', depends_on: ['a', 'b', 'c', 'x'] },
    { id: 'a' },
    { id: 'b' },
    { id: 'c' },
  ];
  expect(sanitizePlan(entries, { maxTasks: 2 })).toEqual({
    tasks: [
      { id: 'a', task: 'first', depends_on: ['b'] },
      { id: 'b', depends_on: [] },
    ],
    repairs: [
      'Dropped entry 1: it has no string id.',
      'Dropped entry 3: "a" is a duplicate id.',
      'Cut the plan at the limit of 2 tasks. Dropped: c.',
      'Dropped the dependency of "a" on itself.',
      'Dropped the dependency of "a" on the cut task "c".',
      'Dropped the dependency of "a" on the unknown task "x".',
    ],
  });
});

test('dependency text has a header, is cut between characters, and keeps its warning', () => {
  expect(
    buildDepContext([
      { id: 'a', text: 'one' },
      { id: 'b', text: '' },
      { id: 'c', text: 'two', fullTextPath: '/c' },
    ]),
  ).toBe('\n[a]:one\n[c]:two');
  expect(buildDepContext([{ id: 'a', text: '🙂'.repeat(2001) }])).toBe(`\n[a]:${'🙂'.repeat(2000)}`);
  expect([isCut('🙂🙂', 2), isCut('🙂🙂', 1)]).toEqual([false, true]);
  expect(buildDepContext([{ id: 'a', text: 'XYZ', incomplete: true, fullTextPath: '/a.txt' }], 2)).toMatch(
    /^\n\[a\]:.*INCOMPLETE.*\nXY\n.*Read.*\/a\.txt/,
  );
});
