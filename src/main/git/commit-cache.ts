/** Caches a value for each of the last `limit` commits. Concurrent callers share one computation. */
export function commitCache<T>(limit: number): (commit: string, compute: () => Promise<T>) => Promise<T> {
  const recent = new Map<string, Promise<T>>();
  return (commit, compute) => {
    const known = recent.get(commit);
    if (known) return known;
    const value = compute();
    recent.set(commit, value);
    value.catch(() => recent.delete(commit));
    for (const oldest of [...recent.keys()].slice(0, -limit)) recent.delete(oldest);
    return value;
  };
}
