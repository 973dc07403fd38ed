/** Keeps the answers to the last few questions about commits, which never change. Tasks that ask at once share one. */
export function remembering<T>(limit: number): (commit: string, ask: () => Promise<T>) => Promise<T> {
  const recent = new Map<string, Promise<T>>();
  return (commit, ask) => {
    const known = recent.get(commit);
    if (known) return known;
    const answer = ask();
    recent.set(commit, answer);
    answer.catch(() => recent.delete(commit));
    for (const oldest of [...recent.keys()].slice(0, -limit)) recent.delete(oldest);
    return answer;
  };
}
