import { fromProblem, refused } from '../../../shared/problem.ts';
import type { Topic } from '../../../shared/pull.ts';
import { DEFAULT_ROUNDS } from '../../../shared/pull.ts';
import { tendDetached } from '../../pull/detach.ts';
import { findHolder } from '../../pull/holder.ts';
import { look } from '../../pull/look.ts';
import { publish } from '../../pull/publish.ts';
import type { ReadTopic } from '../../pull/topic.ts';
import { readTopic } from '../../pull/topic.ts';
import { readRun } from '../../reading/read-run.ts';
import { isWatched, stopWatch } from '../../reading/watch-lock.ts';
import type { Handlers } from './desktop.ts';
import { listening, reviewWrites } from './review.ts';

/** A run starts from the very text that the page was given, whatever the forge has by then. */
let lastRead: (ReadTopic & { top: string }) | undefined;

export function topicAsRead(top: string, { kind, number }: Topic): ReadTopic {
  if (lastRead?.top === top && lastRead.shown.kind === kind && lastRead.shown.number === number) return lastRead;
  throw fromProblem(refused(`#${number} has not been read.`, 'Try again.'));
}

export const pullHandlers: Handlers<'pull'> = {
  async 'pull.ofThread'({ runId }, { engine }) {
    const holder = await findHolder(engine, await readRun(engine, runId));
    return holder && { holderId: holder.info.id, pull: holder.pull, isWatched: isWatched(engine.home, holder.info.id) };
  },

  'pull.isWatched': async ({ runId }, { engine }) => isWatched(engine.home, runId),

  async 'pull.check'({ runId, ...named }, desktop) {
    await reviewWrites();
    return publish(desktop.engine, runId, { ...named, ...listening(desktop), check: true });
  },

  async 'pull.publish'({ runId, ...how }, desktop) {
    await reviewWrites();
    return publish(desktop.engine, runId, { ...how, ...listening(desktop) });
  },

  'pull.look': async ({ runId }, { engine, pageSignal }) => void (await look(engine, runId, pageSignal)),

  'pull.tend': async ({ runId, ...how }, { engine }) =>
    void (await tendDetached(engine, runId, { ...how, rounds: DEFAULT_ROUNDS })),

  'pull.stop': async ({ runId }, { engine }) => void (await stopWatch(engine.home, runId)),

  async 'pull.topic'(topic, { engine, project: { top }, pageSignal }) {
    lastRead = { ...(await readTopic(engine, top, topic, pageSignal)), top };
    return lastRead.shown;
  },
};
