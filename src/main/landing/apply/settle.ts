// Keeps the journal's account of applies equal to what the repository shows, whatever crashes.

import type { LandingFact } from '../../../shared/run/model/events.ts';
import { listNames } from '../../../shared/text.ts';
import { send } from '../../client/send.ts';
import { STOP_SIGNALS } from '../../client/stop-signals.ts';
import { listApplies, type Recovery, recoverApplies } from '../../git/recover.ts';
import { resolveCommit } from '../../git/repository.ts';
import type { Store } from '../../git/store.ts';
import { deleteIntent, type Intent, insertIntent, selectIntent } from '../../journal/intents.ts';
import { crashPoint } from '../../process/crash-point.ts';
import type { Engine } from '../../storage/engine.ts';

const PATIENCE_MS = 5000;

/** Told what had to be put back before the action could begin. */
export type OnRecovery = (message: string) => void;

/** Writes to the user's repository and journals it. The project's lock orders these, so a live run is no obstacle. */
export async function writeIntended(
  engine: Engine,
  store: Store,
  intent: Intent,
  write: () => Promise<void>,
): Promise<void> {
  // A signal must not leave the working tree half written. The command that gets one finishes, and then exits as usual.
  const ignore = (): void => {};
  for (const signal of STOP_SIGNALS) process.on(signal, ignore);
  using _signals = { [Symbol.dispose]: () => STOP_SIGNALS.map((signal) => process.off(signal, ignore)) };
  await engine.journal.write((db) => insertIntent(db, store.top, intent));
  // After a failure the intent stays, and the next holder of the lock finds out how far the write came.
  await write();
  crashPoint('written', 'repository');
  // The files are written, so this has succeeded. If its record cannot be made now, the next holder of the lock makes it.
  await closeIntent(engine, store, intent, true).catch(() => undefined);
}

/** Takes back an apply or an undo that was cut short, and journals one that was complete. Needs the project's lock. */
export async function settleApplies(engine: Engine, store: Store, onRecovery?: OnRecovery): Promise<void> {
  for (const recovery of await recoverApplies(store)) onRecovery?.(describeRecovery(store, recovery));
  const intent = await engine.journal.read((db) => selectIntent(db, store.top));
  if (intent) await closeIntent(engine, store, intent, await isReached(store, intent.goal));
}

async function isReached(store: Store, goal: Intent['goal']): Promise<boolean> {
  if ('branch' in goal) {
    return (await resolveCommit(store.top, `refs/heads/${goal.branch}`).catch(() => undefined)) === goal.tip;
  }
  return listApplies(store).some(({ applyId, state }) => applyId === goal.applyId && state === goal.state);
}

async function closeIntent(engine: Engine, store: Store, { runId, facts }: Intent, reached: boolean): Promise<void> {
  if (reached) await record(engine, runId, facts);
  await engine.journal.write((db) => deleteIntent(db, store.top));
}

/** It gives up on an owner that does not answer, which may be a script under `runWorkflow` that waits for this very process. */
export async function record(engine: Engine, runId: string, facts: LandingFact[]): Promise<void> {
  await send(engine, runId, { type: 'record', facts }, { signal: AbortSignal.timeout(PATIENCE_MS) });
}

function describeRecovery(store: Store, { action, kept }: Recovery): string {
  const left = kept.length > 0 ? ` Edited since, and so left as they are: ${listNames(kept)}.` : '';
  return `An earlier ${action} in ${store.top} was cut short, and its files have been put back.${left}`;
}
