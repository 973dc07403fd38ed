import { agentNamed } from '../../shared/agents/agent.ts';
import type { CandidateChoice, CandidateOutcome } from '../../shared/run/model/events.ts';
import { abbreviate, listNames } from '../../shared/text.ts';
import type { Attachment } from '../executor/executor.ts';
import { attachmentsOf, checkRequest, quotePatch, tagged, type Work } from './check-request.ts';
import { conformAnswer } from './conform-answer.ts';
import type { TaskContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';

/** For all the candidates together. */
const [PATCH_ROOM, ANSWER_ROOM] = [80_000, 24_000];

interface Finalist {
  candidate: number;
  outcome: CandidateOutcome;
  answer: Work;
}

interface Final {
  /** The task as all the candidates got it. */
  shared: LeafRequest;
  judge: string;
  brief: string;
  passed: Finalist[];
}

/** The winner, or nothing if a person is to choose. */
export async function judgeCandidates(
  context: TaskContext,
  final: Final,
  signal: AbortSignal,
): Promise<CandidateChoice | undefined> {
  const { judge, passed } = final;
  const smallest = passed.reduce((best, each) => (isSmaller(each, best) ? each : best));
  if (passed.length === 1) return { candidate: smallest.candidate, by: 'default' };
  if (judge === 'smallest') return { candidate: smallest.candidate, by: 'smallest' };
  return judge === 'me' ? undefined : askJudge(context, final, signal);
}

/** Doing nothing, or cutting down the test, makes the smallest patch of all. So those come last. */
function isSmaller(one: Finalist, other: Finalist): boolean {
  const rank = ({ answer, outcome }: Finalist): number =>
    !answer.change?.patch ? 2 : Math.sign(outcome.flagged.length);
  const lines = ({ outcome }: Finalist): number => outcome.added + outcome.removed;
  return (rank(one) - rank(other) || lines(one) - lines(other)) < 0;
}

async function askJudge(
  context: TaskContext,
  { shared, judge, brief, passed }: Final,
  signal: AbortSignal,
): Promise<CandidateChoice> {
  const schema = {
    type: 'object',
    additionalProperties: false,
    required: ['reasons', 'winner'],
    properties: {
      reasons: { type: 'string' },
      winner: { type: 'integer', enum: passed.map((each) => each.candidate) },
    },
  };
  const entries = await Promise.all(passed.map((each) => describe(context, each, passed.length)));
  const prompt = [
    'Several agents each did the task below. Pick the best result. Do not do the task yourself, and change no files. The files around you are as they were before any of that work.',
    tagged('task', brief),
    ...entries.map(({ text }) => text),
    'Correctness comes first, then completeness, then the simpler change. Set `winner` to the number of the best candidate, and say why in `reasons`, in a few sentences.',
  ].join('\n\n');
  const attachments = [
    ...new Set([...attachmentsOf({ request: shared }), ...entries.flatMap((each) => each.attachments)]),
  ];
  const request = await checkRequest(
    context,
    { request: shared },
    {
      purpose: 'judge',
      call: { kind: 'agent', agent: agentNamed(context.agents, judge), prompt, schema, attachments },
      about: passed.map(({ candidate, answer }) => [candidate, answer.request.leaf.id, answer.text]),
    },
  );
  const { value } = await conformAnswer(context, request, schema, await context.runLeaf(request, signal), signal);
  const { winner, reasons } = value as { winner: number; reasons: string };
  return { candidate: winner, by: 'judge', reasons };
}

/** By number alone, since a model favours its own vendor's work. */
async function describe(
  context: TaskContext,
  { candidate, outcome: { flagged }, answer }: Finalist,
  among: number,
): Promise<{ text: string; attachments: Attachment[] }> {
  const { text, attachments } = await quotePatch(context, answer, Math.floor(PATCH_ROOM / among));
  const parts = [
    `Candidate ${candidate}:`,
    ...(flagged.length > 0
      ? [`It edits tests, or what an earlier task wrote, which may weaken a test: ${listNames(flagged)}.`]
      : []),
    tagged('answer', abbreviate(answer.text, Math.floor(ANSWER_ROOM / among))),
    text,
  ];
  return { text: parts.join('\n'), attachments };
}
