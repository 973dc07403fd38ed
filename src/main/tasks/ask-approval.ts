import { expandText } from '../../shared/plan/template.ts';
import { toProblem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import type { TaskState } from '../../shared/run/model/state.ts';
import { answeredFact } from '../../shared/run/rules/approvals.ts';
import { abbreviate } from '../../shared/text.ts';
import type { TaskContext } from './context.ts';
import { scopeFor } from './task-work.ts';

/** A template can bring in a whole patch, and every reader of the run loads the question. */
const LONGEST_QUESTION = 20_000;

/** Puts a started approval's question on record. From then on it holds no process and no slot. */
export async function askApproval(context: TaskContext, task: TaskState, template: string): Promise<void> {
  if (context.recorder.run.info.approved?.includes(task.spec.id))
    return context.recorder.record(answeredFact({ taskId: task.id, approved: true }));
  const fact = await scopeFor(context, task)
    .then((scope): RunFact => {
      // An empty question would read as none.
      const question = abbreviate(expandText(template, scope).trim(), LONGEST_QUESTION) || 'Go on?';
      return { type: 'task.waiting', taskId: task.id, waitingFor: { kind: 'approval', question } };
    })
    .catch((error): RunFact => ({ type: 'task.ended', taskId: task.id, status: 'failed', problem: toProblem(error) }));
  await context.recorder.record(fact);
}
