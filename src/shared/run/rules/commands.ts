// All that can be asked of a run, and the one function that decides it. It is pure, so the answer is the same whether
// the run's owner gives it or, if there is none, the sender.

import { formatUsd, withCommas } from '../../format.ts';
import type { Problem } from '../../problem.ts';
import { FanfoldError, fromProblem, refused } from '../../problem.ts';
import type { Budget } from '../../spend.ts';
import { mergeBudget } from '../../spend.ts';
import type { EditCommand, HeldEdit, SkipCommand } from '../model/edits.ts';
import type { LandingFact, RunFact, TaskMessage } from '../model/events.ts';
import { findTask, itemsIn, membersOf, tasksOf } from '../model/graph.ts';
import { idsCutShort } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Run } from '../model/state.ts';
import { failedOrStopped, hasEnded, problemOf } from '../model/task.ts';
import { resolvingTask } from './added-tasks.ts';
import type { ApprovalAnswer } from './approvals.ts';
import { answeredFact, answerRefusal, heldRefusal, REJECTED, unapprovedRefusal } from './approvals.ts';
import { carriedFact, staleTasksToCarry } from './carry.ts';
import { chooseRefusal, chosenFacts, isChosen } from './contest.ts';
import { editFacts } from './edits.ts';
import { stillRunning, tasksToReopen } from './resume.ts';
import { retryRefusal, tasksToRetry } from './retry.ts';
import { restoredFact, revisedFact, reviseRefusal, stoppedFact } from './revisions.ts';
import { skipDecision } from './skip.ts';

export type RunCommand =
  | { type: 'stop'; taskId?: string }
  /** As Ctrl-C: ends the agents, and leaves all else as it is. */
  | { type: 'interrupt' }
  /** `budget`, here and below, replaces the limits that it names. `fresh` starts cut-short work over. */
  | { type: 'resume'; budget?: Budget; fresh?: boolean; carry?: boolean; runsOn?: string }
  | { type: 'retry'; taskId: string; budget?: Budget; fresh?: boolean }
  | { type: 'revise'; taskId: string; message: TaskMessage; budget?: Budget }
  | ({ type: 'approve' } & ApprovalAnswer)
  | { type: 'choose'; taskId: string; candidate: number }
  | { type: 'restore'; taskId: string; revision: number }
  /** Adds a task that resolves the conflicts between these. */
  | { type: 'resolve'; taskIds: string[]; budget?: Budget }
  | { type: 'raise'; budget: Budget }
  | EditCommand
  | SkipCommand
  /** Puts a chat's edit before a person, who answers with `approve`. */
  | { type: 'hold'; held: HeldEdit }
  | { type: 'decline'; proposals: string[] }
  | { type: 'dismiss' }
  /** Tells of an apply or an undo that has been written to the repository, of a `verify` that has run, or of a pull request. */
  | { type: 'record'; facts: LandingFact[] }
  /** Asks for nothing but what any command to a crashed run begins with: saving what its dead owner left. */
  | { type: 'recover' };

export interface Decision {
  facts: RunFact[];
  /** Present if a run that was at rest is to go on, which takes an owner. */
  resume?: { reopened: string[]; budget: Budget; fresh?: boolean };
}

type Command<Type> = Extract<RunCommand, { type: Type }>;

/** Throws the refusal, if there is one. A `run` that says `running` must have a living owner. */
export function decide(run: Run, command: RunCommand): Decision {
  switch (command.type) {
    case 'stop':
      return { facts: stop(run, command) };
    case 'interrupt':
      return { facts: isLive(run) ? [{ type: 'run.stopping', outcome: 'interrupted' }] : [] };
    case 'resume':
      refuseIf(isLive(run) ? stillRunning(run.info.id) : unapprovedRefusal(run));
      return goOn(run, command.carry ? [carriedFact(run, staleTasksToCarry(run))] : [], tasksToReopen(run), command);
    case 'retry':
      refuseIf(retryRefusal(run, findTask(run, command.taskId)));
      return goOn(run, [], tasksToRetry(run, [command.taskId]), command);
    case 'revise':
      return revise(run, command);
    case 'approve':
      return approve(run, command);
    case 'choose':
      return choose(run, command);
    case 'restore':
      return restore(run, command);
    case 'resolve':
      return resolve(run, command);
    case 'raise':
      return { facts: raise(run, command.budget) };
    case 'edit': {
      const facts = editFacts(run, command);
      return facts.length > 0 ? goOn(run, facts, [], command) : { facts };
    }
    case 'skip': {
      const { fact, reopened } = skipDecision(run, command);
      return goOn(run, [fact], reopened, command);
    }
    case 'hold':
      refuseIf(heldRefusal(run));
      // What could not be carried out is refused now, and not once a person has read it.
      decide(run, command.held.command);
      return { facts: [{ type: 'graph.held', held: command.held }] };
    case 'decline':
      return { facts: [{ type: 'graph.declined', proposals: command.proposals }] };
    case 'dismiss':
      refuseIf(isLive(run) ? stillRunning(run.info.id) : undefined);
      return { facts: run.isDismissed ? [] : [{ type: 'run.dismissed' }] };
    case 'record':
      // A crash can make the same record arrive twice.
      return { facts: command.facts.filter((fact) => !isOnRecord(run, fact)) };
    case 'recover':
      return { facts: [] };
  }
}

/**
 * Whether the sender of an accepted command may return. A stopped task has first to end. For a stop of the whole run
 * this is never true: its sender watches until the owner has gone.
 */
export function hasTakenEffect(run: Run, command: RunCommand): boolean {
  if (command.type !== 'stop') return command.type !== 'interrupt';
  if (command.taskId === undefined) return false;
  const task = findTask(run, command.taskId);
  // A group that is stale does not end until a resume.
  return hasEnded(task) || (isStale(run, task) && membersOf(run, task).every(hasEnded));
}

function isLive(run: Run): boolean {
  return run.status === 'running';
}

function refuseIf(problem: Problem | undefined): void {
  if (problem) throw fromProblem(problem);
}

/** Records `facts` and runs the tasks `reopened` again: in the live run, or else by resuming it. */
function goOn(
  run: Run,
  facts: RunFact[],
  reopened: string[],
  how: { budget?: Budget; fresh?: boolean } = {},
): Decision {
  if (!isLive(run)) {
    // Whatever sets an interrupted run going again, the tasks that the interruption cut short go on too.
    const all = [...new Set([...reopened, ...(run.status === 'interrupted' ? idsCutShort(run) : [])])];
    return { facts, resume: { reopened: all, budget: mergeBudget(run.budget, how.budget), fresh: how.fresh } };
  }
  const reopening: RunFact[] = reopened.length > 0 ? [{ type: 'tasks.reopened', taskIds: reopened }] : [];
  return { facts: [...(how.budget ? raise(run, how.budget) : []), ...facts, ...reopening] };
}

function stop(run: Run, { taskId }: Command<'stop'>): RunFact[] {
  const members = taskId === undefined ? undefined : membersOf(run, findTask(run, taskId));
  if (isLive(run)) {
    if (!members) return [{ type: 'run.stopping', outcome: 'cancelled' }];
    const stopping = members.flatMap(({ id, stage }): RunFact[] =>
      stage === 'started' ? [{ type: 'task.stopping', taskId: id }] : [],
    );
    return [...cancelUnstarted(run, taskId), ...stopping];
  }
  // One branch can have failed the run while a task of another still waits for a person.
  const isAsking = [...run.tasks.values()].some((task) => task.stage === 'waiting' && !isStale(run, task));
  if (run.status !== 'interrupted' && run.status !== 'waiting' && !isAsking) return [];
  return members
    ? cancelUnstarted(run, taskId)
    : [...cancelUnstarted(run), { type: 'run.ended', outcome: 'cancelled' }];
}

/**
 * Cancels the tasks that have not begun or that wait for a person, or just the one named and its items.
 * A group with items still at work ends when they have.
 */
export function cancelUnstarted(run: Run, only?: string): RunFact[] {
  return [...run.tasks.values()]
    .filter(({ id, item }) => only === undefined || only === id || only === item?.group)
    .filter(({ stage }) => stage === 'pending' || stage === 'waiting')
    .filter((task) => itemsIn(run, task).every(({ stage }) => stage !== 'started'))
    .map(stoppedFact);
}

function revise(run: Run, { taskId, message, budget }: Command<'revise'>): Decision {
  if (message.text.trim() === '') {
    throw new FanfoldError('bad_input', { message: 'The message is empty.', next: 'Say what the agent should do.' });
  }
  const task = findTask(run, taskId);
  refuseIf(unapprovedRefusal(run) ?? reviseRefusal({ ...run, budget: mergeBudget(run.budget, budget) }, task));
  return goOn(run, [revisedFact(run, taskId, message)], [], { budget });
}

function approve(run: Run, answer: ApprovalAnswer): Decision {
  if (answer.taskId === undefined && run.held) return release(run, run.held, answer);
  refuseIf(answerRefusal(run, answer));
  const facts = [answeredFact(answer)];
  const isOfWholeRun = answer.taskId === undefined;
  if (!isOfWholeRun && run.status !== 'interrupted') return goOn(run, facts, []);
  if (answer.approved) return goOn(run, facts, tasksToReopen(run));
  // Saying no must not set an interrupted run's agents going again.
  if (!isOfWholeRun) return { facts };
  return { facts: [...facts, ...cancelUnstarted(run), { type: 'run.ended', outcome: 'failed', problem: REJECTED }] };
}

function release(
  run: Run,
  { command, at }: HeldEdit & { at: number },
  { approved, askedAt = at }: ApprovalAnswer,
): Decision {
  if (askedAt !== at) refuseIf(refused('Another edit waits now.', 'Read that one.'));
  const { facts, resume } = approved ? decide({ ...run, held: undefined }, command) : { facts: [] };
  return { facts: [{ type: 'graph.released' }, ...facts], resume };
}

function choose(run: Run, { taskId, candidate }: Command<'choose'>): Decision {
  const task = findTask(run, taskId);
  if (isChosen(task, candidate)) return { facts: [] };
  refuseIf(chooseRefusal(run, task, candidate));
  const facts = chosenFacts(run, task, candidate);
  // Replacing a winner starts no agent: what built on it is stale until the run is resumed.
  return task.stage === 'done' ? { facts } : goOn(run, facts, []);
}

function restore(run: Run, { taskId, revision }: Command<'restore'>): Decision {
  const task = findTask(run, taskId);
  const facts = [restoredFact(run, task, revision)];
  // As with another winner, what built on the result that it replaces is stale until the run is resumed.
  return task.stage === 'done' || run.status === 'interrupted' ? { facts } : goOn(run, facts, []);
}

function resolve(run: Run, { taskIds, budget }: Command<'resolve'>): Decision {
  refuseIf(unapprovedRefusal(run));
  if (run.stopping) refuseIf(refused('The run is stopping.', 'Try again once it has.'));
  const spec = resolvingTask(run, taskIds);
  const known = run.tasks.get(spec.id);
  if (known && !failedOrStopped(known) && !isStale(run, known)) {
    refuseIf(
      refused(`The task ${spec.id} has been asked to resolve this already.`, { kind: 'see_tasks', runId: run.info.id }),
    );
  }
  const unready = tasksOf(run, taskIds).find(({ stage }) => stage !== 'done');
  if (unready)
    refuseIf(refused(`${unready.id} is not done.`, 'Let its revision finish, or go back to the one before.'));
  return goOn(run, [{ type: 'tasks.added', tasks: [spec] }], known ? [spec.id] : [], { budget });
}

/** In a live run, the tasks that the budget had failed run again. */
function raise(run: Run, wanted: Budget): RunFact[] {
  if (wanted.max_tokens === undefined && wanted.max_usd === undefined) return [];
  refuseLower('token', run.budget.max_tokens, wanted.max_tokens, withCommas);
  refuseLower('cost', run.budget.max_usd, wanted.max_usd, formatUsd);
  const raised: RunFact = { type: 'run.raised', budget: mergeBudget(run.budget, wanted) };
  const failed = [...run.tasks.values()].filter(
    (task) => problemOf(task)?.code === 'budget' && !retryRefusal(run, task),
  );
  if (!isLive(run) || failed.length === 0) return [raised];
  return [
    raised,
    {
      type: 'tasks.reopened',
      taskIds: tasksToRetry(
        run,
        failed.map(({ id }) => id),
      ),
    },
  ];
}

function refuseLower(
  name: string,
  limit: number | undefined,
  wanted: number | undefined,
  format: (limit: number) => string,
): void {
  if (wanted === undefined || wanted >= (limit ?? Infinity)) return;
  throw new FanfoldError('bad_input', {
    message:
      limit === undefined
        ? `This run has no ${name} limit to raise.`
        : `The ${name} limit is already ${format(limit)}.`,
    next: 'To set a lower limit, stop the run and resume it with that limit.',
  });
}

function isOnRecord({ applies }: Run, fact: LandingFact): boolean {
  if (fact.type !== 'run.applied' && fact.type !== 'run.undone') return false;
  return applies.some(({ applyId, undone }) => applyId === fact.applyId && (undone || fact.type === 'run.applied'));
}
