// The window's process has two threads. The main one has Electron and does nothing slow. The service has the journal, git
// and the transcripts, and answers the page's requests. Each calls the other's functions by message, in order.

import type { MessagePort, Worker } from 'node:worker_threads';
import type { OpenDialogOptions, SaveDialogOptions } from 'electron';
import { fromProblem, toProblem } from '../../../shared/problem.ts';
import type { Pushes, Reply, Theme } from '../../../shared/window/ipc.ts';

export interface Service {
  request(channel: unknown, args: unknown): Promise<unknown>;
  /** Opens the folder that the command line named, if it named one. */
  launch(folder: string | undefined): Promise<void>;
  open(folder: string): Promise<void>;
  /** The page has been reloaded or closed. */
  endPage(): Promise<void>;
  /** How many of the runs that this window set going are still running. */
  countLiveRuns(): Promise<number>;
  interruptLiveRuns(): Promise<void>;
  unsavedAgents(): Promise<string[]>;
}

export interface RunNotice {
  title: string;
  body: string;
  folder: string;
  runId: string;
}

export interface Shell {
  push<P extends keyof Pushes>(name: P, payload: Pushes[P]): Promise<void>;
  chooseToOpen(options: OpenDialogOptions): Promise<string | undefined>;
  chooseToSave(options: SaveDialogOptions): Promise<string | undefined>;
  inform(message: string, detail: string): Promise<void>;
  /** The page itself has no permission to touch the clipboard. */
  copy(text: string): Promise<void>;
  setTheme(theme: Theme): Promise<void>;
  refreshMenu(): Promise<void>;
  notify(notice: RunNotice): Promise<void>;
  setBadge(count: number): Promise<void>;
}

type Message = { id: number } & ({ name: string; args: unknown[] } | { reply: Reply<unknown> });

/** Serves `local` on the port, and gives the functions of the other side. */
export function connect<Remote extends object>(port: MessagePort | Worker, local: Service | Shell): Remote {
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  let calls = 0;
  port.on('message', async ({ id, ...message }: Message) => {
    if ('name' in message) {
      const reply = await replyOf(async () => Reflect.apply(Reflect.get(local, message.name), local, message.args));
      return port.postMessage({ id, reply });
    }
    const call = waiting.get(id);
    waiting.delete(id);
    if (message.reply.ok) call?.resolve(message.reply.value);
    else call?.reject(fromProblem(message.reply.problem));
  });
  return new Proxy({} as Remote, {
    get:
      (_remote, name) =>
      (...args: unknown[]) => {
        const call = Promise.withResolvers<unknown>();
        waiting.set(++calls, call);
        port.postMessage({ id: calls, name, args });
        return call.promise;
      },
  });
}

export function replyOf<Value>(work: () => Promise<Value>): Promise<Reply<Value>> {
  return work().then(
    (value) => ({ ok: true, value }),
    (error: unknown) => ({ ok: false, problem: toProblem(error) }),
  );
}
