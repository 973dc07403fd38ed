import type { Json, JsonObject } from '../../shared/json.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { isCheck } from '../../shared/run/model/select.ts';
import type { Attempt } from '../../shared/run/model/state.ts';
import { finishedAttempt } from '../../shared/run/rules/past-attempts.ts';
import type { AgentJob } from '../executor/executor.ts';
import { onTopOf } from '../executor/executor.ts';
import { readAnswer } from '../project/plans/answer-schema.ts';
import { hashOf } from '../storage/hash.ts';
import type { TaskContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';

const MAX_REPAIRS = 2;

/** The answer's value, and the attempt that gave it. On a miss the agent is asked for the format alone; the task never runs again. */
export async function conformAnswer(
  context: TaskContext,
  request: LeafRequest & { call: AgentJob },
  schema: JsonObject,
  answered: Attempt,
  signal: AbortSignal,
): Promise<{ value: Json; last: Attempt }> {
  const { run } = context.recorder;
  // Repairs that are on record cost nothing. A task that had used up its repairs gets as many again when it is resumed.
  let onRecord = 0;
  while (finishedAttempt(run.leaves.get(repairId(request, onRecord + 1)))) onRecord += 1;
  const allowed = onRecord - (onRecord % MAX_REPAIRS) + MAX_REPAIRS;

  let last = answered;
  for (let repairs = 0; ; repairs += 1) {
    const answer = readAnswer(last.text ?? '', schema);
    if ('value' in answer) return { value: answer.value, last };
    if (repairs === allowed) {
      throw new FanfoldError('schema', {
        message: `The answer does not fit the schema after ${repairs} repairs: ${answer.error}.`,
        next: 'Resume the run to ask again, or loosen the schema.',
      });
    }
    last = await context.runLeaf(repairRequest(request, answered, last, answer.error, repairs + 1), signal);
  }
}

function repairId({ leaf }: LeafRequest, number: number): string {
  return hashOf([leaf.id, 'repair', number]);
}

function repairRequest(
  request: LeafRequest & { call: AgentJob },
  answered: Attempt,
  last: Attempt,
  error: string,
  number: number,
): LeafRequest {
  const { leaf, call, place } = request;
  // A reviewer's second try at its format is still the review, and must not pass for the task's answer.
  const purpose = isCheck(leaf) ? leaf.purpose : 'repair';
  const identity = {
    id: repairId(request, number),
    purpose,
    origin: leaf.origin ?? leaf.id,
    continues: last.sessionId,
    repairs: leaf.id,
  } as const;
  const restate = [
    'Restate the answer below as JSON that fits the schema. Do no other work, and reply with the JSON alone.',
    `The last try was refused: ${error}.`,
    `The answer:\n${answered.text}`,
  ].join('\n\n');
  if (!last.sessionId) {
    const repair = { ...leaf, ...identity, start: undefined };
    return {
      ...request,
      leaf: repair,
      call: { ...call, prompt: restate, attachments: [], images: undefined },
      place: { kind: 'empty' },
    };
  }
  const prompt = `Your answer does not fit the required schema: ${error}.\n\nThe work is done, so change no files. Reply with the corrected JSON alone.`;
  return {
    ...request,
    leaf: { ...leaf, ...identity },
    call: { ...call, prompt },
    promptWithoutSession: restate,
    place: onTopOf(place, last.change),
  };
}
