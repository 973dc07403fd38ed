// One child, as the supervisor process runs it.
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as afterPendingReads, setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { notePassedOutput } from './garbage.ts';
import { hasSessions, MARKER_VARIABLE, processTable } from './platform.ts';
import type { Exit, Report, SpawnRequest, StreamName } from './protocol.ts';
import { openInput, openOutput } from './stdio.ts';
import { endFamily, type Family, newFamily, traceFamily } from './sweep.ts';

/** Output that the owner has not taken yet. Beyond it the child blocks on its pipe. */
const WINDOW_BYTES = 256 * 1024;
/** More than the pipes can hold, so that all is read once the writers are gone. */
const DRAIN_BYTES = 8 * 1024 * 1024;
/** Small pieces wait for the next such tick, so that many chatty children wake the owner once. */
const GATHER_MS = 16;
const LARGE_PIECE_BYTES = 16 * 1024;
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
  const { stdin: input = '', keepStdinOpen } = request;
  using inputFile = input && !keepStdinOpen ? openInput(input) : undefined;
  using out = openOutput();
  using err = openOutput();
  // With no input, /dev/null: tools such as ripgrep would search an empty pipe instead of the folder.
  const stdio = [inputFile?.fd ?? (input || keepStdinOpen ? 'pipe' : 'ignore'), out?.fd ?? 'pipe', err?.fd ?? 'pipe'];
  const subprocess = execa(request.file, request.args, {
    cwd: request.cwd,
    env: { ...request.env, [MARKER_VARIABLE]: request.marker },
    extendEnv: false,
    detached: hasSessions,
    // execa's types list only the first few descriptors.
    stdio: stdio as ['pipe', 'pipe', 'pipe'],
    buffer: false,
    reject: false,
  });
  const { pid, nodeChildProcess: child } = subprocess;
  const pipes = new Map<StreamName, Readable>();
  const family = newFamily(request.marker, pid);
  const stopRequest = Promise.withResolvers<'stop'>();
  let untaken = 0;
  let window = WINDOW_BYTES;

  let gathered: { stream: StreamName; pieces: Buffer[]; timer: NodeJS.Timeout } | undefined;

  function reportGathered(): void {
    if (!gathered) return;
    clearTimeout(gathered.timer);
    report({ id, type: 'output', stream: gathered.stream, data: Buffer.concat(gathered.pieces) });
    gathered = undefined;
  }

  function regulate(): void {
    for (const pipe of pipes.values()) {
      if (untaken < window) pipe.resume();
      else pipe.pause();
    }
  }

  function forward(stream: StreamName, pipe: Readable | null): void {
    if (!pipe) return;
    pipes.set(stream, pipe);
    pipe.on('data', (data: Buffer) => {
      untaken += data.length;
      notePassedOutput(data.length);
      if (gathered?.stream !== stream) reportGathered();
      gathered ??= { stream, pieces: [], timer: setTimeout(reportGathered, GATHER_MS - (Date.now() % GATHER_MS)) };
      gathered.pieces.push(data);
      if (data.length >= LARGE_PIECE_BYTES || untaken >= window) reportGathered();
      regulate();
    });
  }

  function write(text: string): void {
    if (child.stdin?.writable) child.stdin.write(text);
  }

  async function failedStart(): Promise<Exit> {
    const { code = 'UNKNOWN', originalMessage = '' } = await subprocess;
    return { code: null, failure: { code, message: originalMessage }, stopped: false, survivors: [] };
  }

  async function run(pid: number): Promise<Exit> {
    report({ id, type: 'started', pid });
    forward('stdout', out?.reader ?? child.stdout);
    forward('stderr', err?.reader ?? child.stderr);
    const drained = Promise.allSettled([...pipes.values()].map((pipe) => finished(pipe, { writable: false })));
    // A child need not read its input.
    child.stdin?.on('error', () => {});
    write(input);
    if (!keepStdinOpen) child.stdin?.end();

    // Not execa's promise, which also waits for whoever inherited the pipes.
    const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()));
    const stopped = (await Promise.race([exited, stopRequest.promise])) === 'stop';
    if (stopped && request.interruptFirst) {
      // Its descendants are noted first, since its exit cuts their ancestry.
      traceFamily(family, processTable.list());
      child.kill('SIGINT');
      await Promise.race([exited, sleep(INTERRUPT_MS)]);
    }
    const survivors = await endFamily(family);

    window += DRAIN_BYTES;
    regulate();
    await Promise.race([Promise.all([drained, exited]), sleep(DRAIN_MS).then(() => afterPendingReads())]);
    for (const pipe of [child.stdin, ...pipes.values()]) pipe?.destroy();
    reportGathered();
    return { code: child.exitCode, ...(child.signalCode && { signal: child.signalCode }), stopped, survivors };
  }

  return {
    family,
    write,
    taken(bytes) {
      untaken -= bytes;
      regulate();
    },
    stop: () => stopRequest.resolve('stop'),
    ended: pid === undefined ? failedStart() : run(pid),
  };
}
