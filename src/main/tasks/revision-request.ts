import { fromProblem } from '../../shared/problem.ts';
import type { TaskMessage } from '../../shared/run/model/events.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { allWorkOf, leavesOf } from '../../shared/run/model/select.ts';
import type { Leaf, Run } from '../../shared/run/model/state.ts';
import { hasReplied, lastAtWork } from '../../shared/run/rules/past-attempts.ts';
import { onTopOf } from '../executor/executor.ts';
import { hashOf } from '../storage/hash.ts';
import type { FailedCheck, Work } from './check-request.ts';
import type { LeafRequest } from './leaf-request.ts';

const WORKED_BEFORE = 'You have worked on this task before, and that work is in place.';
const TAKEN_BACK =
  'The person has gone back to an earlier result of yours, so your latest changes are no longer in the files.';
const PERSON_ADDED = 'The person who gave you the task has added:';

/**
 * The leaf that carries a task's latest message: in the session that the task has had so far and on its work
 * so far, whether that was finished or cut short. With no messages, the task's own leaf.
 */
export function revisionRequest(run: Run, first: LeafRequest, messages: readonly TaskMessage[]): LeafRequest {
  const { leaf, call, place } = first;
  const latest = messages.at(-1);
  if (!latest || call.kind !== 'agent') return first;

  const idOf = (message: TaskMessage): string => hashOf([leaf.id, 'revision', message.id]);
  // The task's leaves so far, in rounds: the first for its prompt, and one for each earlier message. The new leaf goes on
  // from the latest code, in the latest session that the model replied in, with the messages that it has not heard.
  const followUps = leavesOf(run, findTask(run, leaf.taskId)).filter(
    ({ origin, purpose }) => origin === leaf.id && (purpose === 'retry' || purpose === 'rework'),
  );
  const rounds = [undefined, ...messages.slice(0, -1)].map((message) => [
    run.leaves.get(message ? idOf(message) : leaf.id),
    ...followUps.filter(({ messageId }) => messageId === message?.id),
  ]);
  const attempts = rounds.flat().map(lastAtWork);
  const change = attempts.findLast((attempt) => attempt?.change)?.change;
  const answer = attempts.findLast((attempt) => attempt?.text)?.text;
  // A leaf that was interrupted before the model's first reply may not be in the session.
  const isHeard = (each: Leaf | undefined): boolean => hasReplied(each, lastAtWork(each)?.sessionId);
  const heard = rounds.findLastIndex((round) => round.some(isHeard));
  const sessionId = lastAtWork(rounds[heard]?.findLast(isHeard))?.sessionId;

  const texts = messages.map(({ text }) => text);
  const lastInSession = allWorkOf(run, findTask(run, leaf.taskId)).findLast(
    (each) => each.messageId !== latest.id && hasReplied(each, sessionId),
  );
  const wentBack = lastInSession?.messageId !== undefined && !messages.some(({ id }) => id === lastInSession.messageId);
  const fromScratch = [
    call.prompt,
    ...(attempts.some(Boolean) ? [WORKED_BEFORE] : []),
    ...(answer ? [`Your last answer was:\n${answer}`] : []),
    PERSON_ADDED,
    ...texts,
  ].join('\n\n');
  return {
    ...first,
    leaf: {
      ...leaf,
      id: idOf(latest),
      purpose: 'revision',
      origin: leaf.id,
      messageId: latest.id,
      continues: sessionId ?? leaf.continues,
    },
    call: {
      ...call,
      prompt: sessionId ? [...(wentBack ? [TAKEN_BACK] : []), ...texts.slice(heard)].join('\n\n') : fromScratch,
    },
    promptWithoutSession: fromScratch,
    place: onTopOf(place, change),
  };
}

/** All that the task's agent has been asked to do. */
export function briefOf({ call }: LeafRequest, messages: readonly TaskMessage[]): string {
  const added = messages.length > 0 ? [PERSON_ADDED, ...messages.map(({ text }) => text)] : [];
  return [call.kind === 'agent' ? call.prompt : '', ...added].join('\n\n');
}

/** The leaf that takes a check's findings back to the agent, in its session and on its work. */
export async function followUpRequest(
  { request, text, sessionId, change }: Work,
  purpose: 'retry' | 'rework',
  brief: string,
  failed: FailedCheck,
): Promise<LeafRequest> {
  const { leaf, call, place } = request;
  if (call.kind !== 'agent') throw fromProblem(failed.problem);
  const feedback = `${await failed.feedback()}\n\nThen give your whole answer to the task again: it replaces the last one.`;
  const fromScratch = [brief, WORKED_BEFORE, ...(text ? [`Your last answer was:\n${text}`] : []), feedback].join(
    '\n\n',
  );
  return {
    ...request,
    // The id comes from the check's leaf and not from its output, which has times and paths that differ on each run.
    leaf: {
      ...leaf,
      id: hashOf([failed.leafId, purpose]),
      purpose,
      origin: leaf.origin ?? leaf.id,
      continues: sessionId,
    },
    call: { ...call, prompt: sessionId ? feedback : fromScratch },
    promptWithoutSession: fromScratch,
    place: onTopOf(place, change),
  };
}
