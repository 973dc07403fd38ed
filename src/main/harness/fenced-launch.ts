// Wraps a command in the fence, and recognises the failures that the fence causes.
import type { Problem } from '../../shared/problem.ts';
import { type Fence, findFence } from '../process/fence.ts';
import { isInside } from '../process/fence-rules.ts';
import { fenceProgram } from '../process/platform.ts';
import type { Exit, SpawnRequest } from '../process/protocol.ts';
import type { Adapter, Launch } from './common/adapter.ts';
import { headOf } from './common/bounded-text.ts';
import type { Call, CallPlace } from './common/call.ts';
import { needsFence } from './registry.ts';

const REFUSED_WRITE =
  fenceProgram === 'bwrap'
    ? /read-only file ?system|\bEROFS\b|readonly database|(remove|move|rename).*resource busy|"no new privileges"/i
    : /operation not permitted|\bEPERM\b|readonly database/i;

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

/** The fence for this call, if it gets one, or a warning if it should and cannot. */
export async function fenceFor(adapter: Adapter, place: CallPlace): Promise<{ fence?: Fence; warning?: string }> {
  if (!place.fence) return {};
  const fence = await findFence();
  if (!('why' in fence)) return adapter.hasSandbox && !(await fence.nests()) ? {} : { fence };
  const warning = `Tasks run with no fence, so they can write to your repository: ${fence.why}. ${fence.remedy}`;
  return adapter.hasSandbox ? {} : { warning };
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
  if (/No such file|Not a directory/.test(said)) return { code: 'ENOENT', message: said };
  return { code: /Permission denied/.test(said) ? 'EACCES' : 'EINVAL', message: said };
}

/** The line of some output that reports a write which the fence refused. */
export function refusedWriteIn(output: string): string | undefined {
  const line = REFUSED_WRITE.test(output) ? output.split('\n').find((each) => REFUSED_WRITE.test(each)) : undefined;
  return line && headOf(line.trim(), 300);
}
