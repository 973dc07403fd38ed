// Tells the user's `notify` command when a run ends or needs a person.

import { runWarning } from '../../shared/run/model/events.ts';
import type { Notice } from '../../shared/run/views/notice.ts';
import { noticeOf } from '../../shared/run/views/notice.ts';
import { abbreviate } from '../../shared/text.ts';
import type { Recorder } from '../journal/recorder.ts';
import { notifyIfKilled, runNotify } from '../project/runs/notify-command.ts';
import type { Engine } from '../storage/engine.ts';

/** Disposal waits for the commands under way, so that none outlives the run and its warning can be recorded. */
export function notifyOfRun({ home }: Engine, recorder: Recorder): AsyncDisposable {
  let queue = Promise.resolve();
  let hasAsked = false;
  const watcher = notifyIfKilled(home, recorder.run);

  async function tell({ event, title, body, detail }: Notice): Promise<void> {
    const message = `${title}. ${body}${detail ? `\n${abbreviate(detail, 600)}` : ''}`;
    const warning = await runNotify(home, recorder.run, event, message);
    if (warning) await recorder.record(runWarning(warning));
  }

  const subscription = recorder.subscribe((events) => {
    // One notice is enough for the items of a group that all ask at once.
    const waiting = events.find(
      (event) =>
        event.type === 'graph.held' ||
        (event.type === 'task.waiting' && recorder.run.tasks.get(event.taskId)?.stage === 'waiting'),
    );
    const ended = events.find((event) => event.type === 'run.ended');
    const isKnown = ended?.outcome === 'waiting' && (hasAsked || waiting);
    hasAsked ||= waiting !== undefined;
    for (const event of [waiting ?? [], (!isKnown && ended) || []].flat()) {
      const notice = noticeOf(recorder.run, event);
      // Only a journal that cannot be written makes this throw, and the run reports that itself.
      queue = queue.then(() => tell(notice)).catch(() => undefined);
    }
  });
  return {
    async [Symbol.asyncDispose]() {
      subscription[Symbol.dispose]();
      await (await watcher)[Symbol.asyncDispose]();
      await queue;
    },
  };
}
