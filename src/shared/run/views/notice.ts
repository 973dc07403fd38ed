// What a person is told, away from the run, when it ends or needs them.
import { formatDuration, plural } from '../../format.ts';
import type { RunEvent } from '../model/events.ts';
import type { Run, RunStatus } from '../model/state.ts';
import { awaitsApproval } from '../rules/approvals.ts';
import type { Need } from './needs.ts';
import { summarize } from './summary.ts';

export interface Notice {
  event: Need['kind'] | 'budget' | 'held' | RunStatus;
  title: string;
  /** It holds nothing that a person or an agent wrote, since some desktops read it as markup. */
  body: string;
  /** What an agent asks, or why the run failed. */
  detail?: string;
}

/** With no event, of how the run has ended. */
export function noticeOf(run: Run, event?: RunEvent): Notice {
  const { name, status, done, tasks, unapplied, trouble } = summarize(run);
  if (event?.type === 'run.proposed' || awaitsApproval(run))
    return { event: 'approval', title: `${name} needs your approval`, body: 'An agent has proposed this run.' };
  if (event?.type === 'graph.held')
    return { event: 'approval', title: `${name} needs your approval`, body: 'A chat wants to change this run.' };
  if (event?.type === 'task.waiting') {
    const { taskId, waitingFor } = event;
    const kind = waitingFor.kind === 'answer' ? 'question' : waitingFor.kind;
    const need = {
      question: 'has a question',
      approval: 'needs your approval',
      choice: 'has candidates to choose from',
    }[kind];
    const detail = 'question' in waitingFor ? waitingFor.question : undefined;
    return { event: kind, title: `${name}: ${taskId} ${need}`, body: 'It waits for your answer.', detail };
  }
  if (event?.type === 'agent.held') {
    const { until = 0, code } = run.holds.get(event.agent) ?? {};
    const title = `${name}: ${event.agent} ${code === 'outage' ? 'met an outage' : 'hit a rate limit'}`;
    return { event: 'held', title, body: `Its tasks go on in ${formatDuration(until - event.at)}.` };
  }
  const patches = unapplied > 0 ? `, ${plural(unapplied, 'patch', 'patches')} to review` : '';
  const how: Partial<Record<RunStatus, string>> = {
    interrupted: 'was interrupted',
    cancelled: 'was stopped',
    waiting: 'waits for you',
  };
  return {
    event: status === 'failed' && trouble?.code === 'budget' ? 'budget' : status,
    title: `${name} ${how[status] ?? status}`,
    body: `${done} of ${plural(tasks, 'task')} done${patches}.`,
    detail: status === 'failed' ? trouble?.message : undefined,
  };
}
