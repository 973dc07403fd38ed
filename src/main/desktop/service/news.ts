import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, plural } from '../../../shared/format.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { isApproval, questionOf } from '../../../shared/run/model/task.ts';
import { summarize } from '../../../shared/run/views/summary.ts';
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
    void desktop.shell.notify({ ...wordsFor(news), folder, runId });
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

// Some desktops read a body as markup, so names go only in the title.
function wordsFor({ run, event }: RunNews): { title: string; body: string } {
  const { name, status, done, tasks, unapplied } = summarize(run);
  if (event?.type === 'run.proposed')
    return { title: `${name} needs your approval`, body: 'An agent has proposed this run.' };
  if (event?.type === 'task.waiting') {
    const task = findTask(run, event.taskId);
    const other = questionOf(task) ? 'has a question' : 'has candidates to choose from';
    const need = isApproval(task) ? 'needs your approval' : other;
    return { title: `${name}: ${task.id} ${need}`, body: 'It waits for your answer.' };
  }
  if (event?.type === 'agent.held') {
    const { until = 0, code } = run.holds.get(event.agent) ?? {};
    const title = `${name}: ${event.agent} ${code === 'outage' ? 'met an outage' : 'hit a rate limit'}`;
    return { title, body: `Its tasks go on in ${formatDuration(until - Date.now())}.` };
  }
  const patches = unapplied > 0 ? `, ${plural(unapplied, 'patch', 'patches')} to review` : '';
  const title = `${name} ${status === 'interrupted' ? 'was interrupted' : status}`;
  return { title, body: `${done} of ${plural(tasks, 'task')} done${patches}.` };
}
