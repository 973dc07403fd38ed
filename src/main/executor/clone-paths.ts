import { dirname } from 'node:path';
import { escapeRegExp, PATH_REWRITTEN, pathFinder } from '../../shared/plan/repository-path.ts';
import type { Store } from '../git/store.ts';
import type { Call } from '../harness/common/call.ts';

/** A clone in the data folder of a worker, or of a worker's owner. */
const ON_ANY_MACHINE = '(?:/[\\w.@-]+){1,16}/projects/[0-9a-f]{16}/workspaces/\\d+';

/**
 * An agent follows an absolute path out of its clone. So the repository's own path in a prompt becomes
 * the clone's, and so does the path of another clone, which a dependency's answer often names.
 */
export function pointAtClone(call: Call, store: Store, clone: string): { call: Call; warnings: string[] } {
  if (call.kind !== 'agent') return { call, warnings: [] };
  const anyClone = `${escapeRegExp(dirname(clone))}[\\\\/]\\d+`;
  // First in the pattern, so that they stay as they are even if the data folder lies inside the repository.
  const kept = call.readable.map(escapeRegExp);
  const paths = pathFinder([...kept, anyClone, ON_ANY_MACHINE, escapeRegExp(store.top)]);
  let namedRepository = false;
  const prompt = call.prompt.replace(paths, (path) => {
    namedRepository ||= path === store.top;
    return call.readable.includes(path) ? path : clone;
  });
  const moved = call.session ? `\n\nYour files are now in ${clone}. Use no other copy that you worked in before.` : '';
  return { call: { ...call, prompt: prompt + moved }, warnings: namedRepository ? [PATH_REWRITTEN] : [] };
}
