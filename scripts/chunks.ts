// Left to itself the bundler makes a chunk for every set of commands that share some code, and `fanfold run` then
// spends longer finding its sixty files than reading them. Here the engine goes into a few layers.
import { resolve } from 'node:path';

interface Graph {
  getModuleInfo(id: string): { importedIds: readonly string[] } | null;
}

/** What a run loads, less the command line's own code, which the window and scripts have no use for. */
const ENGINE = [
  'engine',
  'control/start-run',
  'control/resume-run',
  'control/revise-run',
  'project/demo',
  'script/run-script',
].map((name) => `engine/${name}.ts`);
/** A module goes to the first layer whose files import it, so what must start quickly never loads a later one. */
const LAYERS = {
  processes: ['process/supervisor-main.ts'],
  basics: ['cli/main.ts', 'engine/script/host-main.ts', 'cli/commands/hook-compact.ts'],
  reading: ['cli/commands/status.ts', 'coordination/journal-state.ts'],
  running: ENGINE,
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

const isInEngine = importsOf(ENGINE);

export const chunkGroups = Object.entries(LAYERS).map(([layer, files], index, all) => {
  const isInLayer = importsOf(files);
  return {
    debugName: layer,
    priority: all.length - index,
    name: (id: string, graph: Graph) => (isInEngine(id, graph) && isInLayer(id, graph) ? layer : null),
  };
});
