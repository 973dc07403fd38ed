import type { Layout } from './layout.ts';
import { asIgnorePattern, parentsOf } from './paths.ts';

/** What tools leave behind, and nobody means to commit. Names such as `build` can be source, so they are not here. */
const NOISE = new Set([
  '.DS_Store',
  '.eslintcache',
  '.gradle',
  '.mypy_cache',
  '.nyc_output',
  '.parcel-cache',
  '.pytest_cache',
  '.ruff_cache',
  '.tox',
  '.turbo',
  '.venv',
  '__pycache__',
  'node_modules',
]);

const isNoiseName = (path: string): boolean => NOISE.has(path.slice(path.lastIndexOf('/') + 1));

/** Ignore rules for noise. A folder with such a name that the repository tracks, such as a fixture, is no noise. */
export function noiseRules({ folders }: Layout): string {
  const tracked = [...folders].filter(isNoiseName).map((folder) => `!${asIgnorePattern(folder)}`);
  return `${[...NOISE, ...tracked].join('\n')}\n`;
}

export function isNoise({ folders }: Layout, path: string): boolean {
  return [...parentsOf(path), path].some((part) => isNoiseName(part) && !folders.has(part));
}
