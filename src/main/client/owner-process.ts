// Starts the process that owns a run. It has a session of its own, so neither Ctrl-C nor Ctrl-Z at a terminal reaches it.
// An attached owner is this process's child, and ends when this process does. Any other is started through a relay
// that exits at once, so that it also survives a kill of this process's whole tree.

import type { ChildProcess } from 'node:child_process';
import { getCompileCacheDir } from 'node:module';
import { dirname } from 'node:path';
import { messageOf, type Problem } from '../../shared/problem.ts';
import { spawnDetached } from '../process/own-runtime.ts';
import type { OwnerAnswer, ToOwner } from './requests.ts';

/** An owner that ends when this process does. */
export interface AttachedOwner {
  /** Ends the agents and leaves the run resumable. It needs no write to the journal, so it also works on a locked one. */
  interrupt(): void;
  /** Once it has exited, with the problem if it could not bring the run to an end. */
  exited: Promise<Problem | undefined>;
}

/** A prompt that takes longer to write than this waits a moment more for its owner. */
const SPARE_RELAY_MS = 10 * 60_000;

const spares = new Map<'owner' | 'relay', ChildProcess>();

function spawnOwner(role: 'owner' | 'relay'): ChildProcess {
  // Compiling is a good part of an owner's start, so it shares this process's cache.
  const cache = getCompileCacheDir();
  return spawnDetached('owner', [role, ...(cache ? [dirname(cache)] : [])]);
}

/** Starts the next owner ahead of its request, so that it loads while this process does, or while a person types. */
export function prepareOwner(role: 'owner' | 'relay' = 'owner'): void {
  if (spares.get(role)?.connected) return;
  const spare = spawnOwner(role).on('error', () => undefined);
  spares.set(role, spare);
  spare.unref();
  spare.channel?.unref();
  // An owner would exit by itself, but only once it has loaded. A relay has to, so that it takes its owner along.
  const giveUp = (): void =>
    void (spares.get(role) === spare && spare.connected && (role === 'owner' ? spare.kill() : spare.disconnect()));
  if (role === 'owner') process.once('exit', giveUp);
  else setTimeout(giveUp, SPARE_RELAY_MS).unref();
}

/** Resolves with its first answer. Unless it stays attached, the process that was started has exited or been let go by then. */
export async function askOwner(
  message: ToOwner & { type: 'own' },
  role: 'owner' | 'relay' = message.isAttached ? 'owner' : 'relay',
): Promise<{ answer: OwnerAnswer; owner?: AttachedOwner }> {
  const spare = spares.get(role);
  spares.delete(role);
  const child = spare?.connected ? spare : spawnOwner(role);
  child.ref();
  child.channel?.ref();

  const first = Promise.withResolvers<OwnerAnswer>();
  let failure: Problem | undefined;
  child.on('message', (answer: OwnerAnswer) => {
    if (answer.type === 'failed') failure = answer.problem;
    first.resolve(answer);
  });
  const exited = new Promise<Problem | undefined>((resolve) => {
    const end = (how: string | undefined): void => {
      const message = `The process that owns the run ended unexpectedly (${how ?? 'exit status 0'}).`;
      const problem = failure ?? { code: 'interrupted', message };
      first.resolve({ type: 'failed', problem });
      resolve(failure ?? (how === undefined ? undefined : problem));
    };
    child.on('error', (error) => end(messageOf(error)));
    // Unlike `exit`, this comes after its last message.
    child.once('close', (code, signal) => end(signal ?? (code === 0 ? undefined : `exit status ${code}`)));
  });
  // A message that cannot be sent means that it has gone, which `exited` tells.
  const tell = (what: ToOwner): void => void child.send(what, () => undefined);
  tell(message);

  const answer = await first.promise;
  if (answer.type !== 'running' || role === 'relay') await exited;
  else if (message.isAttached) return { answer, owner: { interrupt: () => tell({ type: 'interrupt' }), exited } };
  return { answer };
}
