// The reducer's part for the events of tasks and their candidates.

import { isOfChecks } from '../../problem.ts';
import { afterEntry, afterMessage, withOutcome } from './candidates.ts';
import type { RunEvent } from './events.ts';
import { expandGroup } from './graph.ts';
import type { MutableRun } from './mutable-run.ts';
import { changeTask, clearWait, reopen, setLeaf, setStage, untested } from './mutable-run.ts';
import { restored, unansweredMessages } from './past-results.ts';
import type { Run } from './state.ts';

type TaskEvent = Extract<RunEvent, { type: `${'task' | 'candidate'}${string}` }>;

export function isOfTasks(event: RunEvent): event is TaskEvent {
  return event.type.startsWith('task') || event.type.startsWith('candidate');
}

export function applyToTasks(run: MutableRun, event: TaskEvent): Partial<Run> {
  const { at } = event;
  const touched = { updatedAt: at };
  if ('taskId' in event && isOvertaken(run, event)) {
    clearWait(run, run.tasks.get(event.taskId));
    changeTask(run, event.taskId, () => ({ inputs: undefined }));
    reopen(run, event.taskId);
    return touched;
  }
  switch (event.type) {
    case 'tasks.added':
      for (const spec of event.tasks) {
        const { id } = spec;
        run.tasks.set(id, { ...(run.tasks.get(id) ?? { id, stage: 'pending', leafIds: [], messages: [] }), spec });
      }
      return { ...touched, planned: run.planned ?? event.tasks };
    case 'tasks.reopened':
      for (const id of event.taskIds) reopen(run, id);
      return { ...touched, stoppedAgents: new Map() };
    case 'task.started':
      setStage(run, event.taskId, { stage: 'started' }, { startedAt: at, endedAt: undefined, inputs: event.inputs });
      return { ...touched, ...untested(run) };
    case 'task.stopping': {
      const task = run.tasks.get(event.taskId);
      if (task?.stage === 'started') run.tasks.set(task.id, { ...task, isStopping: true });
      return touched;
    }
    case 'task.revised':
      if (run.tasks.get(event.taskId)?.stage !== 'started') reopen(run, event.taskId);
      changeTask(run, event.taskId, (task) => ({ ...afterMessage(task, event.message), withdrawn: undefined }));
      for (const id of event.reopened) reopen(run, id);
      return { ...touched, stoppedAgents: new Map() };
    case 'task.expanded': {
      const group = run.tasks.get(event.taskId);
      if (group) expandGroup(run.tasks, { ...group, inputs: event.inputs }, event.items, at);
      return touched;
    }
    case 'task.omitted':
      setStage(run, event.taskId, { stage: 'omitted', reason: event.reason }, { endedAt: at, inputs: event.inputs });
      return touched;
    case 'task.waiting':
      setStage(run, event.taskId, { stage: 'waiting', waitingFor: event.waitingFor }, { endedAt: at });
      if (event.waitingFor.kind === 'choice') changeTask(run, event.taskId, () => ({ choice: undefined }));
      return touched;
    case 'task.finished': {
      const task = run.tasks.get(event.taskId);
      const approved =
        task?.stage === 'waiting' && task.waitingFor.kind === 'approval' ? task.waitingFor.about : task?.approved;
      setStage(run, event.taskId, { stage: 'done', result: event.result }, { endedAt: at, approved });
      return touched;
    }
    case 'task.ended': {
      const task = run.tasks.get(event.taskId);
      if (!run.stopping) clearWait(run, task);
      if (isOfChecks(event.problem)) {
        for (const id of task?.leafIds ?? []) setLeaf(run, id, () => ({ taskFailedChecks: true }));
      }
      const withRun = !!run.stopping && event.status === 'cancelled' && task?.stage === 'started' && !task.isStopping;
      setStage(run, event.taskId, { stage: event.status, problem: event.problem, withRun }, { endedAt: at });
      return touched;
    }
    case 'candidates.entered':
      changeTask(run, event.taskId, (task) => afterEntry(task, event.candidates));
      return touched;
    case 'candidate.ended':
      clearWait(run, run.tasks.get(event.taskId), event.candidate);
      changeTask(run, event.taskId, (task) => withOutcome(task, event.candidate, event.outcome));
      return touched;
    // Like an apply, a person's choice can come days later.
    case 'task.chosen':
      changeTask(run, event.taskId, () => ({ choice: event.choice }));
      if (event.result) setStage(run, event.taskId, { stage: 'done', result: event.result });
      for (const id of event.reopened) reopen(run, id);
      return untested(run);
    case 'task.restored': {
      const task = run.tasks.get(event.taskId);
      const past = task?.results?.[event.index];
      if (!task || !past) return {};
      clearWait(run, task);
      const withdrawn = event.withdraws && unansweredMessages(task);
      run.tasks.set(task.id, { ...restored(run, task, past), withdrawn, endedAt: task.endedAt ?? at });
      for (const id of event.reopened) reopen(run, id);
      return untested(run);
    }
  }
}

/** It ends a task that an edit has overtaken, so it counts for nothing. A stop by a person does, unless the task is gone. */
function isOvertaken({ tasks, stopping }: Run, event: TaskEvent & { taskId: string }): boolean {
  const task = tasks.get(event.taskId);
  const isEnd = event.type === 'task.finished' || event.type === 'task.waiting' || event.type === 'task.ended';
  if (!isEnd || task?.stage !== 'started') return false;
  const isStop = event.type === 'task.ended' && (task.isStopping || stopping !== undefined);
  return task.isRemoved === true || (task.outdated !== undefined && !isStop);
}
