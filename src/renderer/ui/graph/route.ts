// Leads an edge round the cards that stand between its ends.

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

type Point = [x: number, y: number];

/** A level stretch, on which an edge passes one column of cards. */
export interface Lane {
  left: number;
  right: number;
  y: number;
}

const CLEARANCE = 8;
const SAMPLES = 32;

/** Points on the S-curve that an edge makes when nothing is in its way. */
function curve([x1, y1]: Point, [x2, y2]: Point): Point[] {
  return Array.from({ length: SAMPLES + 1 }, (_, index) => {
    const t = index / SAMPLES;
    return [x1 + (x2 - x1) * (1.5 * t * (1 - t) + t ** 3), y1 + (y2 - y1) * t * t * (3 - 2 * t)];
  });
}

const isLevelWith = (box: Box, y: number): boolean => y > box.y - CLEARANCE && y < box.y + box.height + CLEARANCE;

/** From left to right. None if the plain curve is clear. */
export function lanesBetween(from: Point, to: Point, boxes: readonly Box[]): Lane[] {
  const between = boxes.filter(({ x, width }) => x > from[0] && x + width < to[0]).sort((a, b) => a.x - b.x);
  const points = between.length > 0 ? curve(from, to) : [];
  const isHit = (box: Box): boolean =>
    points.some(([x, y]) => x >= box.x && x <= box.x + box.width && isLevelWith(box, y));
  if (!between.some(isHit)) return [];

  const columns: { left: number; right: number; boxes: Box[] }[] = [];
  for (const box of between) {
    const last = columns.at(-1);
    if (last && box.x < last.right + 2 * CLEARANCE) {
      last.right = Math.max(last.right, box.x + box.width);
      last.boxes.push(box);
    } else columns.push({ left: box.x, right: box.x + box.width, boxes: [box] });
  }
  let y = from[1];
  return columns.map(({ left, right, boxes: column }) => {
    const edges = column.flatMap((box) => [box.y - CLEARANCE, box.y + box.height + CLEARANCE]);
    const free = [y, to[1], ...edges].filter((level) => !column.some((box) => isLevelWith(box, level)));
    const detour = (level: number): number => Math.abs(level - y) + Math.abs(level - to[1]);
    y = free.reduce((best, level) => (detour(level) < detour(best) ? level : best));
    return { left, right, y };
  });
}

/** An SVG path. It changes its level only between columns. */
export function pathThrough(from: Point, to: Point, lanes: readonly Lane[]): string {
  let [x, y] = from;
  let path = `M${x},${y}`;
  for (const lane of [...lanes, { left: to[0], right: to[0], y: to[1] }]) {
    const middle = (x + lane.left) / 2;
    path += `C${middle},${y} ${middle},${lane.y} ${lane.left},${lane.y}H${lane.right}`;
    [x, y] = [lane.right, lane.y];
  }
  return path;
}
