import { setTimeout as sleep } from 'node:timers/promises';
import { Notification } from 'electron';
import { formatDuration, plural } from '../../shared/format.ts';
import { summarize } from '../../shared/run/views/summary.ts';
import { type RunNews, runNews } from '../reading/run-news.ts';
import type { Desktop } from './handlers/desktop.ts';

/** A rate limit tends to come back, and once is enough to hear of it. */
const QUIET_AFTER_HOLD_MS = 15 * 60_000;
const RETRY_MS = 5000;

/** Tells the person when a run of a repository that this window has shown ends or is held up. */
export async function notifyOfRuns(desktop: Desktop): Promise<void> {
  const quietUntil = new Map<string, number>();
  // The latest of each run. One that is garbage-collected no longer answers a click.
  const shown = new Map<string, Notification>();

  function notify(news: RunNews): void {
    const { id: runId, project } = news.run.info;
    const folder = desktop.shownProjects.get(project);
    if (!folder || !Notification.isSupported()) return;
    if (news.heldAgent !== undefined) {
      const hold = `${runId} ${news.heldAgent}`;
      if (Date.now() < (quietUntil.get(hold) ?? 0)) return;
      quietUntil.set(hold, Date.now() + QUIET_AFTER_HOLD_MS);
    }
    const notification = new Notification(wordsFor(news));
    notification.on('click', () => showRun(desktop, folder, runId));
    shown.get(runId)?.close();
    shown.set(runId, notification);
    notification.show();
  }

  while (!desktop.window.isDestroyed()) {
    try {
      for await (const news of runNews(desktop.engine)) notify(news);
    } catch {
      // The Run view reports a journal that cannot be read.
      await sleep(RETRY_MS);
    }
  }
}

// Some desktops read a body as markup, so names go only in the title.
function wordsFor({ run, heldAgent, asker, isProposal }: RunNews): { title: string; body: string } {
  const { name, status, done, tasks, unapplied } = summarize(run);
  if (isProposal) return { title: `${name} needs your approval`, body: 'An agent has proposed this run.' };
  if (asker !== undefined) {
    const { approval, question } = run.tasks.get(asker) ?? {};
    const need = approval ? 'needs your approval' : question ? 'has a question' : 'has candidates to choose from';
    return { title: `${name}: ${asker} ${need}`, body: 'It waits for your answer.' };
  }
  if (heldAgent !== undefined) {
    const { until = 0, code } = run.holds.get(heldAgent) ?? {};
    const title = `${name}: ${heldAgent} ${code === 'outage' ? 'met an outage' : 'hit a rate limit'}`;
    return { title, body: `Its tasks go on in ${formatDuration(until - Date.now())}.` };
  }
  const patches = unapplied > 0 ? `, ${plural(unapplied, 'patch', 'patches')} to review` : '';
  const title = `${name} ${status === 'interrupted' ? 'was interrupted' : status}`;
  return { title, body: `${done} of ${plural(tasks, 'task')} done${patches}.` };
}

async function showRun(desktop: Desktop, folder: string, runId: string): Promise<void> {
  if (desktop.window.isDestroyed()) return;
  desktop.window.show();
  try {
    await desktop.open(folder);
    desktop.push('run.show', { runId });
  } catch {
    // The folder has gone since, so there is only the window to show.
  }
}
