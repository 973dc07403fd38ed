export interface GraphTask {
  id: string;
  depends_on?: readonly string[];
}

/** Each task's dependencies, in plan order. Of two tasks with one id, the first counts. */
export function dependenciesById(tasks: readonly GraphTask[]): Map<string, string[]> {
  const dependencies = new Map<string, string[]>();
  for (const task of tasks) if (!dependencies.has(task.id)) dependencies.set(task.id, [...new Set(task.depends_on)]);
  return dependencies;
}

export function dependentsById(tasks: readonly GraphTask[]): Map<string, string[]> {
  const dependents = new Map<string, string[]>(tasks.map((task) => [task.id, []]));
  for (const [id, dependencies] of dependenciesById(tasks)) {
    for (const dependency of dependencies) dependents.get(dependency)?.push(id);
  }
  return dependents;
}

/** The tasks that can start now, in plan order. */
export function pickRunnable<T extends GraphTask>(
  tasks: readonly T[],
  completed: Iterable<string>,
  started: Iterable<string> = [],
): T[] {
  const done = new Set(completed);
  const taken = new Set(started);
  return tasks.filter(({ id, depends_on = [] }) => {
    if (done.has(id) || taken.has(id)) return false;
    taken.add(id);
    return depends_on.every((dependency) => done.has(dependency));
  });
}

/** What could run together if all tasks took equally long. `stuck` wait on a cycle or on an unknown task. */
export function computeWaves(tasks: readonly GraphTask[]): { waves: string[][]; stuck: string[] } {
  const dependencies = dependenciesById(tasks);
  const dependents = dependentsById(tasks);
  const waitingFor = new Map([...dependencies].map(([id, ids]) => [id, ids.length]));
  const waveOf = new Map<string, number>();
  for (const [id, count] of waitingFor) if (count === 0) waveOf.set(id, 0);
  // A Map visits what is added while it is iterated, so it is its own queue.
  for (const [id, wave] of waveOf) {
    for (const dependent of dependents.get(id) ?? []) {
      const left = (waitingFor.get(dependent) ?? 0) - 1;
      waitingFor.set(dependent, left);
      if (left === 0) waveOf.set(dependent, wave + 1);
    }
  }
  const waves = Array.from(new Set(waveOf.values()), (): string[] => []);
  const stuck: string[] = [];
  for (const id of dependencies.keys()) (waves[waveOf.get(id) ?? -1] ?? stuck).push(id);
  return { waves, stuck };
}

/** For each task, the number of tasks on the longest path that starts with it. A stuck task has 0. */
export function remainingPathLengths(tasks: readonly GraphTask[]): Map<string, number> {
  const dependents = dependentsById(tasks);
  const lengths = new Map(tasks.map((task) => [task.id, 0]));
  for (const id of computeWaves(tasks).waves.flat().reverse()) {
    const longest = (dependents.get(id) ?? []).reduce((most, next) => Math.max(most, lengths.get(next) ?? 0), 0);
    lengths.set(id, longest + 1);
  }
  return lengths;
}

/** The longest chain of tasks. Ties go to plan order. */
export function criticalPath(tasks: readonly GraphTask[]): string[] {
  const lengths = remainingPathLengths(tasks);
  const dependents = dependentsById(tasks);
  const path: string[] = [];
  let choices = [...lengths.keys()];
  for (let left = [...lengths.values()].reduce((a, b) => Math.max(a, b), 0); left > 0; left--) {
    const next = choices.find((id) => lengths.get(id) === left);
    if (next === undefined) break;
    path.push(next);
    choices = dependents.get(next) ?? [];
  }
  return path;
}
