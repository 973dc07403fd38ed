// The candidates of a `best_of` task, and what each event does to them. They are numbered from 1.
import type { CandidateChoice, CandidateOutcome, TaskMessage } from './events.ts';
import type { Candidate, TaskState } from './state.ts';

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

/** A choice stands for as long as the candidates' input does. On new input, all of them hear every message. */
export function afterEntry(task: TaskState, entered: Candidate[]): Partial<TaskState> {
  if (task.choice && entered.every(({ leafId }, index) => task.candidates?.[index]?.leafId === leafId)) return {};
  return { candidates: entered, choice: undefined, messages: task.messages.map(({ id, text }) => ({ id, text })) };
}

export function afterMessage({ messages, candidates }: TaskState, message: TaskMessage): Partial<TaskState> {
  const reopened = candidates?.map((each, index) =>
    isFor(message, index + 1) ? { ...each, outcome: undefined } : each,
  );
  return { messages: [...messages, message], ...(reopened && { candidates: reopened }) };
}

export function withOutcome({ candidates }: TaskState, number: number, outcome: CandidateOutcome): Partial<TaskState> {
  return { candidates: candidates?.map((each, index) => (index + 1 === number ? { ...each, outcome } : each)) };
}

export function afterChoice(task: TaskState, choice: CandidateChoice): Partial<TaskState> {
  const winner = task.candidates?.[choice.candidate - 1];
  return { choice, agent: winner?.agent, value: winner?.outcome?.value, problem: undefined, question: undefined };
}
