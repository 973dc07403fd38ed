import type { TaskMessage } from '../../../shared/run/events.ts';
import type { Run } from '../../../shared/run/state.ts';
import { hashOf, type LeafRequest } from './leaf-request.ts';
import { hasReplied, lastAtWork } from './run-leaf.ts';

/**
 * The leaf that carries a task's latest message: in the session that the task has had so far and on its work
 * so far, whether that was finished or cut short. With no messages, the task's own leaf.
 */
export function revisionRequest(run: Run, first: LeafRequest, messages: readonly TaskMessage[]): LeafRequest {
  const { leaf, call, place } = first;
  const latest = messages.at(-1);
  if (!latest || call.kind !== 'agent') return first;

  const idOf = (message: TaskMessage): string => hashOf([leaf.id, 'revision', message.id]);
  const earlier = [leaf.id, ...messages.slice(0, -1).map(idOf)].map((id) => run.leaves.get(id));
  const attempts = earlier.map(lastAtWork);
  const change = attempts.findLast((attempt) => attempt?.change)?.change;
  const answer = attempts.findLast((attempt) => attempt?.text)?.text;
  // A leaf that was interrupted before the model's first reply may not be in the session.
  const heard = earlier.findLastIndex((each, index) => hasReplied(each, attempts[index]?.sessionId));
  const sessionId = attempts[heard]?.sessionId;

  const texts = messages.map(({ text }) => text);
  const fromScratch = [
    call.prompt,
    ...(attempts.some(Boolean) ? ['You have worked on this task before, and that work is in place.'] : []),
    ...(answer ? [`Your last answer was:\n${answer}`] : []),
    'The person who gave you the task has added:',
    ...texts,
  ].join('\n\n');
  return {
    ...first,
    leaf: {
      ...leaf,
      id: idOf(latest),
      purpose: 'revision',
      messageId: latest.id,
      continues: sessionId ?? leaf.continues,
    },
    call: { ...call, prompt: sessionId ? texts.slice(heard).join('\n\n') : fromScratch },
    promptWithoutSession: fromScratch,
    place: place.kind === 'clone' && change ? { ...place, from: change.commit } : place,
  };
}
