// The candidates of a `best_of` task, and what each event does to them. They are numbered from 1.

import type { CandidateOutcome, TaskMessage } from './events.ts';
import type { Candidate, TaskRecord, TaskState } from './state.ts';

export function hasPassed({ outcome }: Candidate): boolean {
  return outcome !== undefined && !outcome.problem;
}

/** The candidate that stands for the task: the winner or, until there is one, the first that got furthest. */
export function shownCandidate({ candidates, choice }: TaskState): number | undefined {
  if (!candidates || choice) return choice?.candidate;
  const hasLines = ({ outcome }: Candidate): boolean => Boolean(outcome && outcome.added + outcome.removed > 0);
  return candidates.findIndex(hasPassed) + 1 || candidates.findIndex(hasLines) + 1 || 1;
}

export function isFor(message: TaskMessage, candidate: number | undefined): boolean {
  return (message.candidate ?? candidate) === candidate;
}

/**
 * If the candidates' leaves are the same as before, the choice stands. Otherwise it is dropped, and every message goes
 * to all of them.
 */
export function afterEntry(task: TaskState, entered: Candidate[]): Partial<TaskRecord> {
  if (task.choice && entered.every(({ leafId }, index) => task.candidates?.[index]?.leafId === leafId)) return {};
  return { candidates: entered, choice: undefined, messages: task.messages.map(({ id, text }) => ({ id, text })) };
}

export function afterMessage({ messages, candidates }: TaskState, message: TaskMessage): Partial<TaskRecord> {
  const reopened = candidates?.map((each, index) =>
    isFor(message, index + 1) ? { ...each, outcome: undefined } : each,
  );
  return { messages: [...messages, message], ...(reopened && { candidates: reopened }) };
}

export function withOutcome({ candidates }: TaskState, number: number, outcome: CandidateOutcome): Partial<TaskRecord> {
  return { candidates: candidates?.map((each, index) => (index + 1 === number ? { ...each, outcome } : each)) };
}
