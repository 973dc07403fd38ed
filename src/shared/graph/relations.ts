import { computeWaves, dependenciesById, dependentsById, type GraphTask } from './schedule.ts';

function reach(edges: ReadonlyMap<string, string[]>, ids: Iterable<string>): Set<string> {
  const reached = new Set<string>();
  const visit = (id: string): void => {
    for (const next of edges.get(id) ?? []) if (edges.has(next)) reached.add(next);
  };
  for (const id of ids) visit(id);
  for (const id of reached) visit(id);
  return reached;
}

/** Everything that `ids` depend on, however remotely. One of `ids` is included only if one of them depends on it. */
export function ancestorsOf(tasks: readonly GraphTask[], ids: Iterable<string>): Set<string> {
  return reach(dependenciesById(tasks), ids);
}

/** Everything that depends on `ids`, however remotely. */
export function descendantsOf(tasks: readonly GraphTask[], ids: Iterable<string>): Set<string> {
  return reach(dependentsById(tasks), ids);
}

/** Cycles that share no task, each in running order and closed: `[a, b, a]`. Empty only if the graph has none. */
export function findCycles(tasks: readonly GraphTask[]): string[][] {
  const dependents = dependentsById(tasks);
  const seen = new Set<string>();
  const cycles: string[][] = [];
  for (const start of dependents.keys()) {
    const path: { id: string; next: number }[] = [];
    const depthOf = new Map<string, number>();
    const enter = (id: string): void => {
      if (seen.has(id)) return;
      seen.add(id);
      depthOf.set(id, path.push({ id, next: 0 }) - 1);
    };
    enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const next = dependents.get(step.id)?.[step.next++];
      if (next !== undefined && !depthOf.has(next)) {
        enter(next);
        continue;
      }
      const left = path.splice(next === undefined ? -1 : (depthOf.get(next) ?? 0)).map(({ id }) => id);
      for (const id of left) depthOf.delete(id);
      if (next !== undefined) cycles.push([...left, next]);
    }
  }
  return cycles;
}

/** The shortest cycle, as `[from, to, …, from]`, that making `to` depend on `from` would close. */
export function cycleClosedBy(tasks: readonly GraphTask[], from: string, to: string): string[] | undefined {
  const dependents = dependentsById(tasks);
  const cameFrom = new Map<string, string | undefined>([[to, undefined]]);
  for (const id of cameFrom.keys()) {
    for (const next of dependents.get(id) ?? []) if (!cameFrom.has(next)) cameFrom.set(next, id);
  }
  if (!cameFrom.has(from)) return undefined;
  const path: string[] = [];
  for (let id: string | undefined = from; id !== undefined; id = cameFrom.get(id)) path.push(id);
  return [from, ...path.reverse()];
}

export function formatCycle(cycle: readonly string[]): string {
  return (cycle.length > 14 ? [...cycle.slice(0, 10), '…', ...cycle.slice(-2)] : cycle).join(' → ');
}

/** Answers many "is this an ancestor of that?" questions from one pass. Undefined for a stuck task. */
export function ancestorTest(tasks: readonly GraphTask[]): (ancestor: string, id: string) => boolean | undefined {
  const dependencies = dependenciesById(tasks);
  const bitOf = new Map([...dependencies.keys()].map((id, index) => [id, 1n << BigInt(index)]));
  const ancestors = new Map<string, bigint>();
  for (const id of computeWaves(tasks).waves.flat()) {
    let bits = 0n;
    for (const parent of dependencies.get(id) ?? []) bits |= (ancestors.get(parent) ?? 0n) | (bitOf.get(parent) ?? 0n);
    ancestors.set(id, bits);
  }
  return (ancestor, id) => {
    const bits = ancestors.get(id);
    return bits === undefined ? undefined : (bits & (bitOf.get(ancestor) ?? 0n)) !== 0n;
  };
}
