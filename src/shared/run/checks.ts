// What `verify` and `review` have said of a task's result.
import type { Leaf } from './state.ts';

/** The command ran and did not pass, as opposed to being stopped or never starting. */
export function hasFailedVerify(leaf: Leaf | undefined): boolean {
  const code = leaf?.attempts.at(-1)?.problem?.code;
  return leaf?.purpose === 'verify' && (code === 'command' || code === 'timeout');
}
