import { expect, test } from 'vitest';
import { lanesBetween, pathThrough } from '../../src/renderer/ui/graph/route.ts';

const card = (x: number, y: number) => ({ x, y, width: 100, height: 100 });

test('an edge keeps its curve unless a card is in the way, and then passes through the nearest gap', () => {
  expect(lanesBetween([0, 50], [300, 50], [card(100, 200)])).toEqual([]);
  const lanes = lanesBetween([0, 60], [500, 60], [card(100, 0), card(100, 118), card(300, 0), card(300, 105)]);
  expect(lanes).toEqual([
    { left: 100, right: 200, y: 108 },
    { left: 300, right: 400, y: -8 },
  ]);
  expect(pathThrough([0, 60], [500, 60], lanes)).toMatch(/^M0,60C.* 100,108H200C.* 300,-8H400C.* 500,60H500$/);
});
