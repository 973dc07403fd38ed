import { setTimeout as sleep } from 'node:timers/promises';
import { noticeOf } from '../../../shared/run/views/notice.ts';
import { type RunNews, runNews } from '../../reading/run-news.ts';
import type { Desktop } from './desktop.ts';

/** A rate limit tends to come back, and once is enough to hear of it. */
const QUIET_AFTER_HOLD_MS = 15 * 60_000;
const RETRY_MS = 5000;

/** Tells the person when a run of a repository that this window has shown ends or is held up. */
export async function tellOfRuns(desktop: Desktop): Promise<void> {
  const quietUntil = new Map<string, number>();

  function notify(news: RunNews): void {
    const { id: runId, project } = news.run.info;
    const folder = desktop.shownProjects.get(project);
    if (!folder) return;
    if (news.event?.type === 'agent.held') {
      const hold = `${runId} ${news.event.agent}`;
      if (Date.now() < (quietUntil.get(hold) ?? 0)) return;
      quietUntil.set(hold, Date.now() + QUIET_AFTER_HOLD_MS);
    }
    const { title, body } = noticeOf(news.run, news.event);
    void desktop.shell.notify({ title, body, folder, runId });
  }

  for (;;) {
    try {
      for await (const news of runNews(desktop.engine)) notify(news);
    } catch {
      // The Run view reports a journal that cannot be read.
      await sleep(RETRY_MS);
    }
  }
}
