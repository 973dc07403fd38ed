import { writeFileSync } from 'node:fs';
import type { Lab } from '../support/lab.ts';

/** A plan in one file, which a test rewrites as a person would. */
export function planFile(lab: Lab, tasks: object[], keys: object = {}) {
  const file = lab.plan({ ...keys, tasks });
  return {
    file,
    write: (next: object[], nextKeys = keys) => writeFileSync(file, JSON.stringify({ ...nextKeys, tasks: next })),
  };
}

export const countsOf = (lab: Lab) =>
  Object.fromEntries([...Map.groupBy(lab.launches(), String)].map(([id, { length }]) => [id, length]));

export const filesOf = async (lab: Lab): Promise<string[]> =>
  (await lab.fanfold('diff', 'last', '--json')).json.files.map(({ path }: any) => path);
