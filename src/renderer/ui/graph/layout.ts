import { Graph, layout } from '@dagrejs/dagre';

interface GraphTask {
  id: string;
  depends_on: readonly string[];
  /** If it differs from the rest. */
  size?: { width: number; height: number };
}

/** The top left corner of each task, with dependencies to the left of their dependents. */
export function layOut(
  tasks: readonly GraphTask[],
  size: { width: number; height: number },
): Map<string, { x: number; y: number }> {
  // This ranker puts each node as near the end of the edges as it can. With the edges and the direction
  // both reversed, that is the first wave in which the task can start.
  const graph = new Graph().setGraph({ rankdir: 'RL', ranker: 'longest-path', nodesep: 18, ranksep: 72 });
  // dagre keeps nodes in plain objects, where an id such as `__proto__` would be lost.
  const keys = new Map(tasks.map((task, index) => [task.id, `n${index}`]));
  for (const [index, task] of tasks.entries()) graph.setNode(`n${index}`, { ...(task.size ?? size) });
  // dagre stacks siblings in the reverse of the order in which their edges were added.
  for (const task of tasks.toReversed()) {
    for (const dependency of task.depends_on.toReversed()) {
      const [from, to] = [keys.get(task.id), keys.get(dependency)];
      if (from && to) graph.setEdge(from, to, {});
    }
  }
  if (tasks.length > 0) layout(graph);
  return new Map(
    [...keys].map(([id, key]) => {
      const centre = graph.node(key);
      return [id, { x: Math.round(centre.x - centre.width / 2), y: Math.round(centre.y - centre.height / 2) }];
    }),
  );
}
