// Puts one launch behind the fence, and tells when a failure was the fence's doing.
import type { Problem } from '../../shared/problem.ts';
import { type Fence, findFence, type NoFence } from '../process/fence.ts';
import { isInside } from '../process/fence-rules.ts';
import { fenceProgram } from '../process/platform.ts';
import type { Exit, SpawnRequest } from '../process/protocol.ts';
import type { Adapter, Launch } from './adapter.ts';
import { headOf } from './bounded-text.ts';
import type { Call, CallPlace } from './call.ts';
import { needsFence } from './vendors.ts';

const REFUSED_WRITE =
  fenceProgram === 'bwrap'
    ? /read-only file ?system|\bEROFS\b|readonly database|(remove|move|rename).*resource busy|"no new privileges"/i
    : /operation not permitted|\bEPERM\b|readonly database/i;

export const FENCE_ADVICE =
  'If it should write there, add the path to `writable`, or turn the fence off with `fence: false`.';

/** Why a call must not start on this machine, if it must not. */
export async function refusalWithoutFence(call: Call): Promise<Problem | undefined> {
  if (call.kind !== 'agent' || call.agent.fenceWaived || !needsFence(call.agent)) return undefined;
  const fence = await findFence();
  if (!('why' in fence)) return undefined;
  return {
    code: 'fence',
    message: `Agent "${call.agent.name}" may run commands, and nothing would keep them out of your repository: ${fence.why}.`,
    next: `${fence.remedy} Or set \`fence: false\` in your own config.yaml, in the data folder, to run without one. Then resume the run.`,
  };
}

function describeMissingFence({ why, remedy }: NoFence): string {
  return `Tasks run with no fence, so they can write to your repository: ${why}. ${remedy}`;
}

/** The fence for this call, if it gets one, or a warning if it should and cannot. */
export async function fenceFor(adapter: Adapter, place: CallPlace): Promise<{ fence?: Fence; warning?: string }> {
  if (!place.fence) return {};
  const fence = await findFence();
  if ('why' in fence) return adapter.hasSandbox ? {} : { warning: describeMissingFence(fence) };
  return adapter.hasSandbox && !(await fence.nests()) ? {} : { fence };
}

export function behindFence(
  fence: Fence,
  launch: Launch,
  { fence: rules, opened = [] }: CallPlace,
  tempDir: string,
): Pick<SpawnRequest, 'file' | 'args' | 'isWrapper'> {
  const { readOnly = [], writable = [] } = rules ?? {};
  const { state = [], open = [], closed = [], home } = launch.fence ?? {};
  const isOpened = (path: string): boolean => opened.some((folder) => isInside(folder, path));
  const args = fence.argsFor({
    readOnly: [...readOnly, ...closed.filter((path) => !isOpened(path))],
    writable: [
      ...[...writable, ...opened, ...state, tempDir],
      ...open.filter((path) => !readOnly.some((folder) => isInside(folder, path))),
    ],
    home: home && !readOnly.some((folder) => isInside(folder, home.dir)) && !isOpened(home.dir) ? home : undefined,
  });
  return { file: fence.file, args: [...args, launch.file, ...launch.args], isWrapper: fence.staysAsParent };
}

/** The fence reports a program that it could not start as its own exit status, and a line on stderr. */
export function failureToStart(exit: Exit, file: string, stderr: string): Exit['failure'] {
  const said = exit.code === 1 || exit.code === 71 ? /^(?:bwrap|sandbox-exec): (.*)\n?$/.exec(stderr)?.[1] : undefined;
  if (said === undefined) return undefined;
  if (!said.startsWith('execvp')) return { code: 'FENCE', message: said };
  if (!said.includes(file)) return undefined;
  const code = /No such file|Not a directory/.test(said)
    ? 'ENOENT'
    : /Permission denied/.test(said)
      ? 'EACCES'
      : 'EINVAL';
  return { code, message: said };
}

/** The line of some output that tells of a write which the fence refused. */
export function refusedWriteIn(output: string): string | undefined {
  const line = REFUSED_WRITE.test(output) ? output.split('\n').find((each) => REFUSED_WRITE.test(each)) : undefined;
  return line && headOf(line.trim(), 300);
}
