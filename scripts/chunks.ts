// Left to itself the bundler makes a chunk for every set of commands that share some code, and `fanfold run` then
// spends longer finding its sixty files than reading them. Here all that it loads goes into a few layers.
import { resolve } from 'node:path';

interface Graph {
  getModuleInfo(id: string): { importedIds: readonly string[] } | null;
}

const RUN = 'cli/commands/run.ts';
/** A module goes to the first layer whose files import it, so what must start quickly never loads a later one. */
const LAYERS = {
  processes: ['process/supervisor-main.ts'],
  basics: ['cli/main.ts', 'engine/script/host-main.ts', 'cli/commands/hook-compact.ts'],
  reading: ['cli/commands/status.ts', 'coordination/journal-state.ts'],
  running: [RUN],
};

function importsOf(files: string[]): (id: string, graph: Graph) => boolean {
  const byBuild = new WeakMap<Graph, Set<string>>();
  return (wanted, graph) => {
    const ids = byBuild.get(graph) ?? new Set(files.map((file) => resolve('src/main', file).replaceAll('\\', '/')));
    if (!byBuild.has(graph)) {
      for (const id of ids) for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) ids.add(imported);
      byBuild.set(graph, ids);
    }
    return ids.has(wanted);
  };
}

const isInRun = importsOf([RUN]);

export const chunkGroups = Object.entries(LAYERS).map(([layer, files], index, all) => {
  const isInLayer = importsOf(files);
  return {
    debugName: layer,
    priority: all.length - index,
    name: (id: string, graph: Graph) => (isInRun(id, graph) && isInLayer(id, graph) ? layer : null),
  };
});
