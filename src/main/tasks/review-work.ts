import { agentNamed } from '../../shared/agents/agent.ts';
import { defaultReviewer } from '../../shared/plan/reviewers.ts';
import { remedy } from '../../shared/remedy.ts';
import type { ReviewVerdict } from '../../shared/run/model/events.ts';
import { abbreviate } from '../../shared/text.ts';
import { attachmentsOf, checkRequest, type FailedCheck, quotePatch, tagged, type Work } from './check-request.ts';
import { conformAnswer } from './conform-answer.ts';
import type { TaskContext } from './context.ts';

const LONGEST_PATCH = 60_000;
const LONGEST_ANSWER = 20_000;
const VERDICT = {
  type: 'object',
  additionalProperties: false,
  required: ['reasons', 'accepted'],
  properties: { reasons: { type: 'string' }, accepted: { type: 'boolean' } },
};

/** Has another agent read the work: the one named, or else another vendor's. */
export async function reviewWork(
  context: TaskContext,
  work: Work,
  named: string | undefined,
  brief: string,
  signal: AbortSignal,
): Promise<FailedCheck | undefined> {
  const { agents, recorder } = context;
  const agent = named ? agentNamed(agents, named) : defaultReviewer(agents, work.request.leaf.agent);
  const patch = await quotePatch(context, work, LONGEST_PATCH);
  const prompt = [
    'Review the work that another agent did on the task below. Do not do the task yourself, and change no files. The files around you include that work.',
    tagged('task', brief),
    tagged('answer', abbreviate(work.text, LONGEST_ANSWER)),
    patch.text,
    'Set `accepted` to true if the work does what the task asks, correctly and completely. Matters of taste are no reason to refuse it; a weakened test is. If you refuse it, say in `reasons` exactly what must change: that goes back to its author. If you accept it, say why in a sentence or two.',
  ].join('\n\n');
  const request = await checkRequest(context, work, {
    purpose: 'review',
    call: {
      kind: 'agent',
      agent,
      prompt,
      schema: VERDICT,
      attachments: [...attachmentsOf(work), ...patch.attachments],
    },
    about: [work.text],
  });
  const { value } = await conformAnswer(context, request, VERDICT, await context.runLeaf(request, signal), signal);
  const verdict = value as Pick<ReviewVerdict, keyof ReviewVerdict>;
  const leafId = request.leaf.id;
  if (!recorder.run.leaves.get(leafId)?.verdict) await recorder.record({ type: 'leaf.reviewed', leafId, verdict });
  if (verdict.accepted) return undefined;

  return {
    leafId,
    problem: {
      code: 'review',
      message: `The reviewer "${agent.name}" did not accept it in the last round: ${verdict.reasons}`,
      ...remedy({ kind: 'review_again' }),
    },
    feedback: async () =>
      `A reviewer read your work and sent it back:\n\n${tagged('review', verdict.reasons)}\n\nDeal with each point. Where you disagree, say why.`,
  };
}
