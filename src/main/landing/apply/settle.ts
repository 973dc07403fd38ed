// Keeps the journal's account of applies equal to what the repository shows, whatever crashes.
import { listNames } from '../../../shared/text.ts';
import { listApplies, type Recovery, recoverApplies } from '../../git/recover.ts';
import { resolveCommit } from '../../git/repository.ts';
import type { Store } from '../../git/store.ts';
import { insertEvents } from '../../journal/events.ts';
import { deleteIntent, type Intent, insertIntent, selectIntent } from '../../journal/intents.ts';
import { stamp } from '../../journal/recorder.ts';
import { crashPoint } from '../../process/crash-point.ts';
import type { Engine } from '../../storage/engine.ts';

/** Told what had to be put back before the action could begin. */
export type OnRecovery = (message: string) => void;

/** Writes to the user's repository and journals it. The project's lock orders these, so a live run is no obstacle. */
export async function writeIntended(
  engine: Engine,
  store: Store,
  intent: Intent,
  write: () => Promise<void>,
): Promise<void> {
  await engine.journal.write((db) => insertIntent(db, store.top, intent));
  // After a failure the intent stays, and the next holder of the lock finds out how far the write came.
  await write();
  crashPoint('written', 'repository');
  await closeIntent(engine, store, intent, true);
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

function closeIntent(engine: Engine, store: Store, { runId, facts }: Intent, reached: boolean): Promise<void> {
  return engine.journal.write((db) => {
    deleteIntent(db, store.top);
    if (reached) insertEvents(db, runId, stamp(facts));
  });
}

function describeRecovery(store: Store, { action, kept }: Recovery): string {
  const left = kept.length > 0 ? ` Edited since, and so left as they are: ${listNames(kept)}.` : '';
  return `An earlier ${action} in ${store.top} was cut short, and its files have been put back.${left}`;
}
