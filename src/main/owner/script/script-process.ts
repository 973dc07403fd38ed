import { writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Json, JsonObject } from '../../../shared/json.ts';
import { FanfoldError, fromProblem, ignoringErrors, toProblem } from '../../../shared/problem.ts';
import { scriptMarkerOf } from '../../../shared/run/model/attempt-id.ts';
import { Masker, secretsIn } from '../../harness/secrets.ts';
import { taskEnvironment } from '../../process/environment.ts';
import { AS_NODE } from '../../process/own-runtime.ts';
import { entryPath } from '../../process/package-paths.ts';
import { socketAddress } from '../../process/platform.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { scriptOutputFile } from '../../storage/data-folder.ts';
import type { RunContext } from '../context.ts';
import { channel, type FromScript, type ToScript } from './protocol.ts';
import type { ScriptCalls } from './script-calls.ts';

const NODE_FLAGS = [
  // Node 22 knows TypeScript's file names only with this.
  '--experimental-strip-types',
  '--enable-source-maps',
  '--disable-warning=ExperimentalWarning',
  // Node 26 prefers `registerHooks` to `register`, and Node 22.14 lacks it.
  '--disable-warning=DEP0205',
  '--disable-warning=MODULE_TYPELESS_PACKAGE_JSON',
];

const MOST_OUTPUT_BYTES = 64 * 2 ** 20;

/** Whoever watches the run follows this file. It starts again at its limit, since a script in a loop would fill the disk. */
function outputWriter(file: string): (text: string) => void {
  let size = 0;
  return (text) => {
    const flag = size > MOST_OUTPUT_BYTES ? 'w' : 'a';
    size = (flag === 'w' ? 0 : size) + Buffer.byteLength(text);
    // Output that cannot be shown is no reason to fail the run.
    ignoringErrors(() => writeFileSync(file, text, { flag, mode: 0o600 }));
  };
}

/** Plays a script file in its own process, so that its exit, crash or endless loop harms no agent at work. */
export async function playScriptFile(
  { engine, recorder, agents, signal }: RunContext,
  calls: ScriptCalls,
  script: { file: string; args: JsonObject },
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
    await using supervisor = startSupervisor();
    await using host = supervisor.spawn(request, signal);
    const ofAgents = agents.map((agent) => agent.env);
    const masker = new Masker(secretsIn(env, ofAgents));
    const print = outputWriter(scriptOutputFile(engine.home, runId));
    for await (const { text } of host) print(masker.add(text));
    print(masker.flush());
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
