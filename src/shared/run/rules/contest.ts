// A `best_of` task's candidates as a person compares them, and choosing among them.

import { FanfoldError, type Problem, refused } from '../../problem.ts';
import { type Spend, sumSpend } from '../../spend.ts';
import { hasPassed } from '../model/candidates.ts';
import type { CandidateChoice, RunFact } from '../model/events.ts';
import { asIfChosen, changeOf, leavesOf, resultOfCandidate, textOf } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Leaf, Run, TaskState } from '../model/state.ts';
import { isGroup } from '../model/task.ts';
import { type Evidence, evidenceOf } from './checks.ts';
import { reopenedByNewResult } from './revisions.ts';

/** The field names are public. */
export interface CandidateReport extends Evidence {
  /** From 1. */
  candidate: number;
  agent: string;
  status: 'chosen' | 'passed' | 'dropped' | 'running' | 'unfinished';
  /** Why it dropped out. */
  error: Problem | null;
  text: string;
  files: string[];
  /** Relative to the run's folder, or empty with no change. */
  patch: string;
  added: number;
  removed: number;
  /** The tests and protected files that it changed, and those that a dependency wrote. */
  flagged: string[];
  /** With its checks. */
  spend: Spend;
  duration_ms: number;
}

export function candidateLeaves(run: Run, task: TaskState, candidate: number): Leaf[] {
  return leavesOf(run, task).filter((leaf) => leaf.candidate === candidate);
}

export function candidatesOf(run: Run, task: TaskState): CandidateReport[] {
  return (task.candidates ?? []).map(({ agent, outcome }, index) => {
    const candidate = index + 1;
    const own = asIfChosen(run, task, candidate);
    const { files = [], patch = '' } = changeOf(run, own) ?? {};
    const attempts = candidateLeaves(run, task, candidate).flatMap((leaf) => leaf.attempts);
    const { problem, added = 0, removed = 0, flagged = [] } = outcome ?? {};
    const open = task.stage === 'started' ? 'running' : 'unfinished';
    const passed = task.choice?.candidate === candidate ? 'chosen' : 'passed';
    return {
      candidate,
      agent,
      status: !outcome ? open : problem ? 'dropped' : passed,
      error: problem ?? null,
      text: textOf(run, own),
      files,
      patch,
      added,
      removed,
      flagged,
      ...evidenceOf(run, own),
      spend: sumSpend(attempts.map(({ spend }) => spend)),
      duration_ms: attempts.reduce((sum, { reservedAt, endedAt = reservedAt }) => sum + endedAt - reservedAt, 0),
    };
  });
}

export function describeChoice({ by }: CandidateChoice): string {
  return { judge: 'by the judge', person: 'by you', smallest: 'as the smallest', default: 'as the only one left' }[by];
}

export function missingCandidate(task: TaskState, candidate: number): Problem | undefined {
  const { id, candidates } = task;
  if (isGroup(task)) {
    const message = `${id} is a group, and only its items can have candidates.`;
    return { code: 'refused', message, next: `Name one, such as "${id}[0]".` };
  }
  if (!candidates) {
    return {
      code: 'refused',
      message: `${id} has no candidates.`,
      next: 'A task has them once it starts with `best_of`.',
    };
  }
  if (candidates[candidate - 1]) return undefined;
  const list = candidates.map(({ agent }, index) => `${index + 1} (${agent})`).join(', ');
  return { code: 'bad_input', message: `${id} has no candidate ${candidate}.`, next: `Its candidates are ${list}.` };
}

/** The run as it would read had this candidate won, for looking at it. */
export function withCandidate(run: Run, task: TaskState, candidate: number): Run {
  const problem = missingCandidate(task, candidate);
  if (problem) throw new FanfoldError(problem.code, problem);
  return { ...run, tasks: new Map(run.tasks).set(task.id, asIfChosen(run, task, candidate)) };
}

/** Why a person cannot choose this candidate as things stand, if they cannot. */
export function chooseRefusal(run: Run, task: TaskState, candidate: number): Problem | undefined {
  const entry = task.candidates?.[candidate - 1];
  if (!entry) return missingCandidate(task, candidate);
  if (run.stopping) return refused('The run is stopping.', 'Choose once it has.');
  if (task.stage === 'started') return refused(`${task.id} is still at work.`, 'Choose once it has ended.');
  if (isStale(run, task) || task.stage === 'pending' || task.stage === 'skipped' || task.stage === 'omitted') {
    return refused(`${task.id} has to run again first.`, 'Resume the run.');
  }
  if (hasPassed(entry)) return undefined;
  const why = entry.outcome?.problem ? `dropped out (${entry.outcome.problem.code})` : 'did not finish';
  return refused(`Candidate ${candidate} of ${task.id} ${why}.`, { kind: 'other_candidate' });
}

export function isChosen({ stage, choice }: TaskState, candidate: number): boolean {
  return stage === 'done' && choice?.candidate === candidate;
}

/** Choosing also finishes a task that was waiting for the choice, or whose judge had failed. */
export function chosenFacts(run: Run, task: TaskState, candidate: number): RunFact[] {
  const taskId = task.id;
  const chosen = { type: 'task.chosen', taskId, choice: { candidate, by: 'person' } } as const;
  const [result, reopened] = [resultOfCandidate(run, task, candidate), reopenedByNewResult(run, taskId)];
  // An item that was done stays done, so its group has nothing to wait for.
  if (task.stage === 'done') return [{ ...chosen, result, reopened: reopened.filter((id) => id !== task.item?.group) }];
  return [
    { ...chosen, reopened },
    { type: 'task.finished', taskId, result },
  ];
}
