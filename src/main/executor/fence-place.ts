import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { FenceSettings } from '../../shared/agents/agent.ts';
import type { CallPlace } from '../harness/common/call.ts';
import { makeIfPossible } from '../harness/common/package-caches.ts';
import { realPathIfAny } from '../process/fence-rules.ts';

/** The fence around a call that may write to `own` and to nothing in `closed`. */
export function fencePlace(
  { fence, writable = [] }: FenceSettings,
  closed: string[],
  own: string[],
): Pick<CallPlace, 'fence' | 'opened'> {
  const opened = writable.flatMap((written) => {
    const path = written.startsWith('~') ? join(homedir(), written.slice(1)) : written;
    // Only what exists can be opened.
    if (!existsSync(path)) makeIfPossible(path);
    return realPathIfAny(path) ?? [];
  });
  return { opened, fence: fence === false ? undefined : { readOnly: closed, writable: own } };
}
