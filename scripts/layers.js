// The one table of what may import what in src. `npm run lint` checks it, and that no folders import each other.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { root } from './shell.js';

/** The front ends start, send, watch and review. They reach no owner, task or executor. */
const FOR_FRONT_ENDS = [
  'main/process',
  'main/storage',
  'main/reading',
  'main/pool',
  'main/client',
  'main/project',
  'main/landing',
  'main/pull',
  'main/compaction',
];

/**
 * A layer may import those before it or, if it has a list, only what that names. All may import `shared`.
 * @type {[layer: string, only?: string[]][]}
 */
const LAYERS = [
  ['shared'],
  ['shared/graph'],
  ['shared/yaml'],
  ['shared/agents'],
  ['shared/plan'],
  ['shared/planner'],
  ['shared/run/model'],
  ['shared/run/rules'],
  ['shared/run/views'],
  ['shared/window'],
  ['main/process'],
  ['main/journal', ['main/process']],
  ['main/git', ['main/process']],
  ['main/harness', ['main/process']],
  ['main/storage'],
  ['main/executor'],
  ['main/reading'],
  ['main/pool'],
  ['main/client', ['main/process', 'main/journal', 'main/storage', 'main/reading']],
  ['main/project'],
  ['main/landing'],
  ['main/forge', ['main/process', 'main/git']],
  ['main/pull'],
  ['main/compaction', ['main/process', 'main/journal', 'main/storage']],
  ['main/tasks'],
  ['main/owner'],
  ['main/worker'],
  ['main/library'],
  ['main/mcp', FOR_FRONT_ENDS],
  ['main/cli', [...FOR_FRONT_ENDS, 'main/mcp']],
  ['main/desktop', FOR_FRONT_ENDS],
  ['preload', []],
  ['renderer/ui', []],
  ['renderer/state', ['renderer/ui']],
  ['renderer/prompt', ['renderer/ui', 'renderer/state']],
  ['renderer/pull', ['renderer/ui', 'renderer/state']],
  ['renderer/home', ['renderer/ui', 'renderer/state']],
  ['renderer/plan', ['renderer/ui', 'renderer/state']],
  ['renderer/run', ['renderer/ui', 'renderer/state', 'renderer/pull']],
  ['renderer/review', ['renderer/ui', 'renderer/state', 'renderer/prompt', 'renderer/pull']],
  ['renderer/agents', ['renderer/ui', 'renderer/state']],
  [
    'renderer/app',
    ['ui', 'state', 'prompt', 'home', 'plan', 'run', 'review', 'agents'].map((name) => `renderer/${name}`),
  ],
];

/** The only layers that may import these packages. @type {[RegExp, RegExp][]} */
const PACKAGES = [
  [/^electron$/, /^(main\/desktop|preload)/],
  [/^better-sqlite3$/, /^main\/(journal|harness)/],
  [/^@temporalio/, /^main\/pool/],
  [/^node:/, /^main/],
  [/^react/, /^renderer/],
];

/** @param {string} file */
const rankOf = (file) => LAYERS.findLastIndex(([layer]) => file.startsWith(`${layer}/`));

/** @param {string} file @param {string} target */
function mayImport(file, target) {
  const [from, to] = [rankOf(file), rankOf(target)];
  if (from === -1 || to === -1 || to > from) return false;
  const [only, layer = ''] = [LAYERS[from]?.[1], LAYERS[to]?.[0]];
  return to === from || layer.startsWith('shared') || (only?.includes(layer) ?? true);
}

/** @param {Map<string, Map<string, string>>} imports By folder: the folders that it imports, each with an example. */
function cyclesIn(imports) {
  const seen = new Set();
  /** @type {string[]} */
  const cycles = [];
  /** @param {string} folder @param {{ folder: string, example: string }[]} path */
  const visit = (folder, path) => {
    const at = path.findIndex((step) => step.folder === folder);
    if (at >= 0)
      cycles.push(
        `These folders import each other:${path
          .slice(at)
          .map(({ example }) => `\n  ${example}`)
          .join('')}`,
      );
    if (seen.has(folder)) return;
    seen.add(folder);
    for (const [next, example] of imports.get(folder) ?? []) visit(next, [...path, { folder, example }]);
  };
  for (const folder of imports.keys()) visit(folder, []);
  return cycles;
}

/** @param {Record<string, string>} sources The text of each file, by its path from src. */
export function layerFaults(sources) {
  const faults = [];
  const imports = new Map();
  for (const [file, text] of Object.entries(sources)) {
    const folder = posix.dirname(file);
    for (const [, name = ''] of text.matchAll(/(?:\bfrom |\bimport[ (])'([^']+)'/g)) {
      const target = name.startsWith('.') ? posix.join(folder, name) : undefined;
      // Data, such as the package's version, may come from anywhere.
      if (target?.endsWith('.json')) continue;
      const isAllowed = target
        ? mayImport(file, target)
        : PACKAGES.every(([pattern, where]) => !pattern.test(name) || where.test(file));
      if (!isAllowed) faults.push(`${file} may not import ${target ?? name}. See scripts/layers.js.`);
      else if (target && posix.dirname(target) !== folder) {
        imports.set(folder, (imports.get(folder) ?? new Map()).set(posix.dirname(target), `${file} → ${target}`));
      }
    }
  }
  return [...faults, ...cyclesIn(imports)];
}

if (process.argv[1]?.endsWith('layers.js')) {
  const files = readdirSync(`${root}/src`, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\.tsx?$/.test(file),
  );
  const faults = layerFaults(
    Object.fromEntries(files.map((file) => [file.replaceAll('\\', '/'), readFileSync(`${root}/src/${file}`, 'utf8')])),
  );
  for (const fault of faults) console.error(fault);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
