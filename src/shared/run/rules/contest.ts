// A `best_of` task's candidates as a person compares them, and choosing among them.
import { FanfoldError, type Problem, refused } from '../../problem.ts';
import { type Spend, sumSpend } from '../../spend.ts';
import { hasPassed } from '../model/candidates.ts';
import type { CandidateChoice, RunFact } from '../model/events.ts';
import { asIfChosen, changeOf, leavesOf, textOf } from '../model/select.ts';
import type { Leaf, Run, TaskState } from '../model/state.ts';
import { type Evidence, evidenceOf } from './checks.ts';
import { afterNewResult } from './revisions.ts';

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
  /** The files that it changed and a dependency wrote. */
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
    const own = asIfChosen(task, candidate);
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

export function awaitsChoice({ stage, candidates, question }: TaskState): boolean {
  return stage === 'blocked' && candidates !== undefined && !question;
}

export function describeChoice({ by }: CandidateChoice): string {
  return { judge: 'by the judge', person: 'by you', smallest: 'as the smallest', default: 'as the only one left' }[by];
}

export function missingCandidate({ id, candidates, forEach }: TaskState, candidate: number): Problem | undefined {
  if (forEach) {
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
  return { ...run, tasks: new Map(run.tasks).set(task.id, asIfChosen(task, candidate)) };
}

/** Why a person cannot choose this candidate as things stand, if they cannot. */
export function chooseRefusal(run: Run, task: TaskState, candidate: number): Problem | undefined {
  const entry = task.candidates?.[candidate - 1];
  if (!entry) return missingCandidate(task, candidate);
  if (run.stopping) return refused('The run is stopping.', 'Choose once it has.');
  if (task.stage === 'started') return refused(`${task.id} is still at work.`, 'Choose once it has ended.');
  if (task.stale || task.stage === 'pending' || task.stage === 'skipped') {
    return refused(`${task.id} has to run again first.`, 'Resume the run.');
  }
  if (hasPassed(entry)) return undefined;
  const why = entry.outcome?.problem ? `dropped out (${entry.outcome.problem.code})` : 'did not finish';
  return refused(
    `Candidate ${candidate} of ${task.id} ${why}.`,
    'Choose another. `fanfold diff` still prints its patch, with --candidate.',
  );
}

export function isChosen({ stage, choice }: TaskState, candidate: number): boolean {
  return stage === 'done' && choice?.candidate === candidate;
}

/** A task that waited for the choice, or whose judge failed, is done with it. */
export function chosenFacts(run: Run, task: TaskState, candidate: number): RunFact[] {
  if (isChosen(task, candidate)) return [];
  const { id: taskId, stage } = task;
  const choice = { candidate, by: 'person' } as const;
  const finished: RunFact = { type: 'task.finished', taskId, value: asIfChosen(task, candidate).value };
  const { stale, reopened } = afterNewResult(run, taskId);
  // An item that stays done gives its group nothing to wait for, and no scheduler may be there to end it again.
  const waiting = reopened.filter((id) => stage !== 'done' || id !== task.group);
  return [{ type: 'task.chosen', taskId, choice, stale, reopened: waiting }, ...(stage === 'done' ? [] : [finished])];
}
