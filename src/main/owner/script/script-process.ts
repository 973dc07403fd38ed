import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Json, JsonObject } from '../../../shared/json.ts';
import { FanfoldError, fromProblem, toProblem } from '../../../shared/problem.ts';
import { scriptMarkerOf } from '../../executor/markers.ts';
import { taskEnvironment } from '../../process/environment.ts';
import { AS_NODE } from '../../process/own-runtime.ts';
import { entryPath } from '../../process/package-paths.ts';
import { socketAddress } from '../../process/platform.ts';
import type { RunContext } from '../../tasks/context.ts';
import { channel, type FromScript, type ToScript } from './protocol.ts';
import type { ScriptCalls } from './script-calls.ts';

const NODE_FLAGS = [
  // Node runs TypeScript by itself. Older versions need the flag for that at all, and newer ones for enums.
  ...['--experimental-transform-types'].filter((flag) => process.allowedNodeEnvironmentFlags.has(flag)),
  '--disable-warning=ExperimentalWarning',
  '--disable-warning=MODULE_TYPELESS_PACKAGE_JSON',
];

/** Plays a script file in its own process, so that its exit, crash or endless loop harms no agent at work. */
export async function playScriptFile(
  { recorder, supervisor, signal }: RunContext,
  calls: ScriptCalls,
  script: { file: string; args: JsonObject },
  onOutput: (text: string) => void,
): Promise<Json> {
  const { id: runId, folder } = recorder.run.info;
  const dir = await mkdtemp(join(tmpdir(), 'fanfold-'));
  const address = socketAddress(dir);
  let ending: Exclude<FromScript, { type: 'code' }> | undefined;
  const server = createServer((socket) => {
    const send = channel<FromScript, ToScript>(socket, (message) => {
      if (message.type !== 'code') {
        ending = message;
        return;
      }
      calls.code(message.request).then(
        (receipt) => send({ type: 'receipt', id: message.id, receipt }),
        (error) => send({ type: 'problem', id: message.id, problem: toProblem(error) }),
      );
    });
    send({ type: 'start', ...script, runId });
  });

  let exit: string;
  try {
    await new Promise<void>((resolve, reject) => server.on('error', reject).listen(address, resolve));
    const env = await taskEnvironment(AS_NODE);
    const args = [...NODE_FLAGS, entryPath('script-host'), address];
    const request = { file: process.execPath, args, cwd: folder, env, marker: scriptMarkerOf(runId) };
    await using host = supervisor.spawn(request, signal);
    for await (const { text } of host) onOutput(text);
    const { failure, signal: killedBy, code } = await host.exit;
    exit = failure?.message ?? killedBy ?? `exit status ${code}`;
  } finally {
    await new Promise((resolve) => server.close(resolve));
    await rm(dir, { recursive: true, force: true });
  }
  if (ending?.type === 'returned') return ending.result;
  if (ending) throw fromProblem(ending.problem);
  throw new FanfoldError('script', {
    message: `The script's process ended (${exit}) before its function returned.`,
    next: 'Return or throw instead of calling process.exit, and resume the run.',
  });
}
