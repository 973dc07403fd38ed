import type { ApprovalTask, Plan } from '../../shared/plan/plan.ts';
import { expandText } from '../../shared/plan/template.ts';
import { toProblem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import { abbreviate } from '../../shared/text.ts';
import type { RunContext } from './context.ts';
import { scopeFor } from './plan-task-work.ts';

/** A template can bring in a whole patch, and every reader of the run loads the question. */
const LONGEST_QUESTION = 20_000;

/** Puts a started approval's question on record. From then on it holds no process and no slot. */
export async function askApproval(context: RunContext, plan: Plan, task: ApprovalTask): Promise<void> {
  const fact = await scopeFor(context, plan, task)
    .then((scope): RunFact => {
      // An empty question would read as none.
      const question = abbreviate(expandText(task.approval, scope).trim(), LONGEST_QUESTION) || 'Go on?';
      return { type: 'task.blocked', taskId: task.id, question };
    })
    .catch((error): RunFact => ({ type: 'task.ended', taskId: task.id, status: 'failed', problem: toProblem(error) }));
  await context.recorder.record(fact);
}
