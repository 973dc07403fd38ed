/** Computes a value once for each key. A failure is not remembered, so that the next caller tries again. */
export function remembered<T>(known: Map<string, Promise<T>>, key: string, compute: () => Promise<T>): Promise<T> {
  const value = known.get(key) ?? compute();
  known.set(key, value);
  value.catch(() => known.delete(key));
  return value;
}
