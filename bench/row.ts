/** One thing to measure. List a new one in main.ts. */
export interface Row {
  name: string;
  /** `dir` is an empty folder, which is removed afterwards. */
  measure(dir: string, rounds: number): Promise<Figure[]>;
}

export interface Figure {
  what: string;
  value: number;
  /** The most that `value` should be. */
  target: number;
  /** The measurements behind it. */
  detail: string;
}

/** Seconds, one for each round. */
export type Samples = number[];

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export function describe(samples: Samples): string {
  const [least, most] = [Math.min(...samples), Math.max(...samples)];
  return `${median(samples).toFixed(2)} s (${least.toFixed(2)} to ${most.toFixed(2)})`;
}

/** One median over another. Take the two in turn within each round, so that other load weighs on both alike. */
export function ratio(what: string, target: number, measured: Samples, baseline: Samples): Figure {
  const value = median(measured) / median(baseline);
  return { what, value, target, detail: `${describe(measured)} over ${describe(baseline)}` };
}

/** The median of times that have no baseline, one for each round. */
export function milliseconds(what: string, target: number, times: number[]): Figure {
  return {
    what: `${what}, in ms`,
    value: median(times),
    target,
    detail: `Rounds: ${times.map(Math.round).join(', ')}`,
  };
}
