// `npm test -- --full` runs every case. Without it, slow families of like cases are cut to samples, to keep CI short.
const isFull = process.env.FANFOLD_TEST_FULL !== undefined;

/** All of these cases in a full run, and otherwise those at these places. */
export function sampled<T>(cases: readonly T[], ...places: number[]): T[] {
  return cases.filter((_, at) => isFull || places.includes(at));
}

/** How many seeds or rounds to play. */
export function rounds(usual: number, full: number): number {
  return isFull ? full : usual;
}
