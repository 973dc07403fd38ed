// What a plan or a config says of the fence. `process/fence.ts` is the fence itself.
import { z } from 'zod';
import { field, flag, words } from '../yaml/fields.ts';
import type { FenceSettings } from './agent.ts';

/** No shell reads it, so a pattern or a variable would be taken as a name. The root would open everything. */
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

/** The last that sets `fence` decides it, and `writable` adds up. Only what differs from the default is set. */
export function mergeFence(layers: readonly FenceSettings[]): FenceSettings {
  const writable = [...new Set(layers.flatMap((layer) => layer.writable ?? []))];
  const isOff = layers.findLast(({ fence }) => fence !== undefined)?.fence === false;
  return { ...(isOff && { fence: false }), ...(writable.length > 0 && { writable }) };
}

export const COMMANDS_UNFENCED = 'Commands run with no fence (fence: false): they can change anything that you can.';
