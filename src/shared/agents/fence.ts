// The settings of the fence, the OS sandbox that limits where a task can write. `process/fence.ts` implements it.
import { z } from 'zod';
import { field, flag, words } from '../yaml/fields.ts';
import type { FenceSettings } from './agent.ts';

/** No shell expands the path, so globs and variables are refused. So is `/`, which would make everything writable. */
const isWritablePath = (path: string): boolean =>
  /^(~$|~?[\\/]|[A-Za-z]:[\\/])/.test(path) && !/[*?\n]|\$[{A-Z]|(^|\/)\.\.(\/|$)|^[\\/.]+$/.test(path);

export const FENCE_KEYS = {
  fence: field(flag, 'Keeps writes out of your repository and Fanfold’s data. On unless this is false.'),
  writable: field(
    {
      schema: words.schema.pipe(z.array(z.string().refine(isWritablePath))),
      expects: 'a list of whole paths with no pattern or variable, such as [~/.config/tool, /var/cache/tool]',
    },
    'Further files and folders that the fence leaves open.',
  ),
};

/** The last layer that sets `fence` wins, and the `writable` lists are joined. Default values are left out. */
export function mergeFence(layers: readonly FenceSettings[]): FenceSettings {
  const writable = [...new Set(layers.flatMap((layer) => layer.writable ?? []))];
  const isOff = layers.findLast(({ fence }) => fence !== undefined)?.fence === false;
  return { ...(isOff && { fence: false }), ...(writable.length > 0 && { writable }) };
}

export const COMMANDS_UNFENCED = 'Commands run with no fence (fence: false): they can change anything that you can.';
