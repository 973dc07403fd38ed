// One child, as the supervisor process runs it.

import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setImmediate as afterPendingReads, setTimeout as sleep } from 'node:timers/promises';
import { withLimitMark } from './limit-mark.ts';
import { OutputRelay } from './output-relay.ts';
import { hasSessions, startsScripts } from './platform.ts';
import { MARKER_VARIABLE, processTable } from './process-table.ts';
import type { Exit, Report, SpawnRequest } from './protocol.ts';
import { openInput, openOutput } from './stdio.ts';
import { endProcessTree, newProcessTree, type ProcessTree, send, updateProcessTree } from './sweep.ts';

const DRAIN_MS = 1000;
const SLOW_END_MS = 100;
const INTERRUPT_MS = 2000;

export interface Job {
  tree: ProcessTree;
  write(text: string): void;
  endInput(): void;
  taken(length: number): void;
  stop(): void;
  /** Resolves once every process is gone and all output is reported. */
  ended: Promise<Exit>;
}

type StartOptions = Pick<SpawnOptions, 'cwd' | 'env' | 'detached'> & { stdio: (number | 'pipe' | 'ignore')[] };

// Windows needs execa to start a .cmd file or a script. Elsewhere it would only slow the supervisor down.
const windows = startsScripts ? undefined : await import('execa');

/** As `spawn`: some failures are thrown, and others come as an `error` event. */
function startChild(file: string, args: string[], options: StartOptions): ChildProcess {
  if (!windows) return spawn(file, args, options);
  // execa's types list only the first few descriptors.
  const stdio = options.stdio as ['pipe', 'pipe', 'pipe'];
  return windows.execa(file, args, { ...options, stdio, extendEnv: false, buffer: false, reject: false })
    .nodeChildProcess;
}

export function failedStart(error: NodeJS.ErrnoException): Exit {
  // Node refuses some requests outright, such as an argument with a NUL in it.
  const code = error.syscall && error.code ? error.code : 'EINVAL';
  return { code: null, failure: { code, message: error.message }, stopped: false, survivors: [] };
}

export function startJob(id: number, request: SpawnRequest, report: (report: Report) => void): Job {
  const { stdin: input = '', keepStdinOpen } = request;
  using inputFile = input && !keepStdinOpen ? openInput(input) : undefined;
  using out = openOutput();
  using err = openOutput();
  // With no input, /dev/null: tools such as ripgrep would search an empty pipe instead of the folder.
  const stdin = inputFile?.fd ?? (input || keepStdinOpen ? 'pipe' : 'ignore');
  const { file, args } = withLimitMark(request);
  const child = startChild(file, args, {
    cwd: request.cwd,
    env: { ...request.env, [MARKER_VARIABLE]: request.marker },
    detached: hasSessions,
    stdio: [stdin, out?.fd ?? 'pipe', err?.fd ?? 'pipe'],
  });
  const { pid } = child;
  const output = new OutputRelay((stream, text) => report({ id, type: 'output', stream, text }));
  const tree = newProcessTree(request.marker, pid);
  const stopRequest = Promise.withResolvers<'stop'>();

  function write(text: string): void {
    if (child.stdin?.writable) child.stdin.write(text);
  }

  async function run(pid: number): Promise<Exit> {
    report({ id, type: 'started', pid });
    // A signal that cannot be sent, as to another user's process.
    child.on('error', () => {});
    const drained = Promise.allSettled([
      output.add('stdout', out?.reader ?? (child.stdout as Readable)),
      output.add('stderr', err?.reader ?? (child.stderr as Readable)),
    ]);
    // A child need not read its input.
    child.stdin?.on('error', () => {});
    write(input);
    if (!keepStdinOpen) child.stdin?.end();

    // Not `close`, which also waits for whoever inherited the pipes.
    const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()));
    const stopped = (await Promise.race([exited, stopRequest.promise])) === 'stop';
    if (stopped && request.interruptFirst) {
      // Its descendants are recorded first, since they get another parent when it exits.
      const members = updateProcessTree(tree, processTable.list());
      const wrapped = request.isWrapper && members.find(({ parent }) => parent === pid);
      send(wrapped ? wrapped.pid : pid, 'SIGINT');
      await Promise.race([exited, sleep(INTERRUPT_MS)]);
    }
    const slow = !stopped && child.exitCode === 0 && setTimeout(report, SLOW_END_MS, { id, type: 'succeeded' });
    const survivors = await endProcessTree(tree);
    if (slow) clearTimeout(slow);

    output.drain();
    await Promise.race([Promise.all([drained, exited]), sleep(DRAIN_MS).then(() => afterPendingReads())]);
    child.stdin?.destroy();
    output.close();
    return { code: child.exitCode, ...(child.signalCode && { signal: child.signalCode }), stopped, survivors };
  }

  return {
    tree,
    write,
    endInput: () => child.stdin?.end(),
    taken: (length) => output.taken(length),
    stop: () => stopRequest.resolve('stop'),
    ended: pid === undefined ? once(child, 'error').then(([error]) => failedStart(error)) : run(pid),
  };
}
