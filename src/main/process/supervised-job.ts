// One child, as the supervisor process runs it.
import { setImmediate as afterPendingReads, setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { hasSessions, MARKER_VARIABLE } from './platform.ts';
import type { Exit, Report, SpawnRequest } from './protocol.ts';
import { endFamily, type Family, newFamily } from './sweep.ts';

/** Output that the owner has not taken yet. Beyond it the child blocks on its pipe. */
const WINDOW_BYTES = 256 * 1024;
/** More than the pipes can hold, so that all is read once the writers are gone. */
const DRAIN_BYTES = 8 * 1024 * 1024;
const DRAIN_MS = 1000;
const INTERRUPT_MS = 2000;

export interface Job {
  family: Family;
  write(text: string): void;
  taken(bytes: number): void;
  stop(): void;
  /** Resolves once every process is gone and all output is reported. */
  ended: Promise<Exit>;
}

export function startJob(id: number, request: SpawnRequest, report: (report: Report) => void): Job {
  const subprocess = execa(request.file, request.args, {
    cwd: request.cwd,
    env: { ...request.env, [MARKER_VARIABLE]: request.marker },
    extendEnv: false,
    detached: hasSessions,
    buffer: false,
    encoding: 'buffer',
    reject: false,
  });
  const { pid, stdin, stdout, stderr, nodeChildProcess } = subprocess;
  const family = newFamily(request.marker, pid);
  const stopRequest = Promise.withResolvers<'stop'>();
  let untaken = 0;
  let window = WINDOW_BYTES;

  function regulate(): void {
    for (const pipe of [stdout, stderr]) {
      if (untaken < window) pipe.resume();
      else pipe.pause();
    }
  }

  async function failedStart(): Promise<Exit> {
    const { code = 'UNKNOWN', originalMessage = '' } = await subprocess;
    return { code: null, failure: { code, message: originalMessage }, stopped: false, survivors: [] };
  }

  async function run(pid: number): Promise<Exit> {
    report({ id, type: 'started', pid });
    for (const stream of ['stdout', 'stderr'] as const) {
      subprocess[stream].on('data', (data: Buffer) => {
        untaken += data.length;
        report({ id, type: 'output', stream, data });
        regulate();
      });
    }
    // A child need not read its input.
    stdin.on('error', () => {});
    if (request.stdin) stdin.write(request.stdin);
    if (!request.keepStdinOpen) stdin.end();

    // Not execa's promise, which also waits for whoever inherited the pipes.
    const exited = new Promise<void>((resolve) => nodeChildProcess.once('exit', () => resolve()));
    const stopped = (await Promise.race([exited, stopRequest.promise])) === 'stop';
    if (stopped && request.interruptFirst) {
      nodeChildProcess.kill('SIGINT');
      await Promise.race([exited, sleep(INTERRUPT_MS)]);
    }
    const survivors = await endFamily(family);

    window += DRAIN_BYTES;
    regulate();
    await Promise.race([subprocess, sleep(DRAIN_MS).then(() => afterPendingReads())]);
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
    const { exitCode, signalCode } = nodeChildProcess;
    return { code: exitCode, ...(signalCode && { signal: signalCode }), stopped, survivors };
  }

  return {
    family,
    write: (text) => void (stdin.writable && stdin.write(text)),
    taken(bytes) {
      untaken -= bytes;
      regulate();
    },
    stop: () => stopRequest.resolve('stop'),
    ended: pid === undefined ? failedStart() : run(pid),
  };
}
