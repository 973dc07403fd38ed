import { once } from 'node:events';
import { FanfoldError } from '../../shared/problem.ts';
import { checkMayAsk } from '../client/who-may-ask.ts';
import { spawnDetached } from '../process/own-runtime.ts';
import { isWatched, watchedAlready } from '../reading/watch-lock.ts';
import type { Engine } from '../storage/engine.ts';
import type { Holder } from './holder.ts';
import { readHolder } from './holder.ts';
import { look } from './look.ts';
import type { TendOptions } from './tend.ts';

export interface WatchRequest extends Pick<TendOptions, 'isWatching' | 'rounds' | 'budget'> {
  home: string;
  runId: string;
}

/** Tends the pull request in a process of its own. It looks first, so that a fault in reaching the forge is told here. */
export async function tendDetached(
  engine: Engine,
  runId: string,
  how: Omit<WatchRequest, 'home' | 'runId'>,
): Promise<Holder> {
  await checkMayAsk(engine, 'publish');
  const holderId = (await look(engine, runId)).holder.info.id;
  if (isWatched(engine.home, holderId)) throw watchedAlready(holderId);
  const request: WatchRequest = { ...how, home: engine.home, runId: holderId };
  const child = spawnDetached('watcher', [JSON.stringify(request)]);
  const hasBegun = await Promise.race([
    once(child, 'message').then(() => true),
    once(child, 'close').then(() => false),
  ]);
  if (!hasBegun)
    throw new FanfoldError('internal', {
      message: 'The watch could not start.',
      next: 'Try it with --watch alone, which shows why.',
    });
  if (child.connected) child.disconnect();
  child.unref();
  return readHolder(engine, holderId);
}
