// What a run waits for a person to answer.

import { formatCommand } from '../../plan/command-line.ts';
import { abbreviate } from '../../text.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { isApproval, questionOf, waitsFor } from '../model/task.ts';
import { awaitsApproval } from '../rules/approvals.ts';

export interface Need {
  kind: 'question' | 'approval' | 'choice';
  /** Absent if the whole run waits. */
  task?: string;
  question: string;
  command: string;
}

export function needsOf(run: Run): Need[] {
  const { id: runId } = run.info;
  if (awaitsApproval(run)) {
    return [
      {
        kind: 'approval',
        question: 'May this run execute what its plan asks for?',
        command: `fanfold approve ${runId}`,
      },
    ];
  }
  const ofEdit: Need[] = run.held
    ? [
        {
          kind: 'approval',
          question: abbreviate(`May a chat change this run? ${run.held.reasons.join(' ')}`, 600),
          command: `fanfold approve ${runId}`,
        },
      ]
    : [];
  const ofTasks = [...run.tasks.values()].flatMap((task): Need | [] => {
    const [{ id }, question, stale] = [task, questionOf(task), isStale(run, task)];
    if (waitsFor(task, 'choice') && !stale) {
      const command = formatCommand(['fanfold', 'choose', runId, id, 'NUMBER']);
      return { kind: 'choice', task: id, question: 'Which of its candidates goes on?', command };
    }
    if (!question || stale) return [];
    const command = formatCommand([
      'fanfold',
      ...(isApproval(task) ? ['approve', runId, id] : ['revise', runId, id, 'ANSWER']),
    ]);
    return { kind: isApproval(task) ? 'approval' : 'question', task: id, question: abbreviate(question, 600), command };
  });
  return [...ofEdit, ...ofTasks];
}

/** The tasks whose agents wait for an answer. A stale one takes none until it has run again. */
export function openQuestions(run: Run): TaskState[] {
  return [...run.tasks.values()].filter((task) => waitsFor(task, 'answer') && !isStale(run, task));
}
