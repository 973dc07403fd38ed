import { expandText } from '../../shared/plan/template.ts';
import { toProblem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import { inputsHash } from '../../shared/run/model/stale.ts';
import type { TaskState } from '../../shared/run/model/state.ts';
import { inputIdsOf } from '../../shared/run/model/task.ts';
import { answeredFact } from '../../shared/run/rules/approvals.ts';
import { dependencyTexts } from '../../shared/run/rules/inputs.ts';
import { abbreviate } from '../../shared/text.ts';
import { treeOf } from '../git/merge.ts';
import { combineCode } from '../landing/results/task-code.ts';
import { hashOf } from '../storage/hash.ts';
import { storeOf } from '../storage/project-store.ts';
import type { TaskContext } from './context.ts';
import { scopeFor } from './task-work.ts';

/** A template can bring in a whole patch, and every reader of the run loads the question. */
const LONGEST_QUESTION = 20_000;

/** Puts a started approval's question on record. From then on it holds no process and no slot. */
export async function askApproval(context: TaskContext, task: TaskState, template: string): Promise<void> {
  const fact = await questionFact(context, task, template).catch(
    (error): RunFact => ({ type: 'task.ended', taskId: task.id, status: 'failed', problem: toProblem(error) }),
  );
  await context.recorder.record(fact);
}

async function questionFact(context: TaskContext, task: TaskState, template: string): Promise<RunFact> {
  const {
    engine,
    recorder: { run },
  } = context;
  const { project, approved = [] } = run.info;
  const yes = answeredFact({ taskId: task.id, approved: true });
  if (approved.includes(task.spec.id)) return yes;
  // An empty question would read as none.
  const question = abbreviate(expandText(template, await scopeFor(context, task)).trim(), LONGEST_QUESTION) || 'Go on?';
  const ids = inputIdsOf(task);
  const tree =
    run.bases.has(project) &&
    (await treeOf(storeOf(engine, project), (await combineCode(engine, run, project, ids)).commit));
  const about = hashOf([question, inputsHash(run, task), dependencyTexts(run, ids), tree]);
  // An edit before it has left all that the person said yes to as it was.
  return about === task.approved
    ? yes
    : { type: 'task.waiting', taskId: task.id, waitingFor: { kind: 'approval', question, about } };
}
