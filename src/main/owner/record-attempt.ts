import { isDeepStrictEqual } from 'node:util';
import { FanfoldError, fromProblem, type Problem, toProblem } from '../../shared/problem.ts';
import type { Lack, RunFact } from '../../shared/run/model/events.ts';
import { agentOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { crossedLimit } from '../../shared/run/rules/limits.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import type { AttemptEnd, AttemptEvent } from '../executor/executor.ts';
import type { CallOutcome } from '../harness/common/call.ts';
import { crashPoint } from '../process/crash-point.ts';
import { writeTranscript } from '../reading/transcript/transcript-writer.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import type { Holding } from './context.ts';

/** The most warnings of one attempt that go into the journal. Its transcript has them all. */
const MOST_WARNINGS = 50;

const verdicts = new WeakMap<Run, Problem | undefined>();

/** Every attempt in flight asks after every write, and the answer takes a sum over all of them. */
function limitCrossedBy(run: Run): Problem | undefined {
  if (!verdicts.has(run)) verdicts.set(run, crossedLimit(run));
  return verdicts.get(run);
}

interface Reporting {
  leafId: string;
  label: string;
  /** An earlier owner wrote the start of its transcript. */
  isBegun?: boolean;
  events(signal: AbortSignal): AsyncIterable<AttemptEvent>;
}

/** Journals what a leaf's latest attempt reports, as it arrives. Throws if the attempt has to be left with its worker. */
export async function recordAttempt(
  { engine, recorder }: Holding,
  { leafId, label, isBegun, events }: Reporting,
  taskSignal: AbortSignal,
): Promise<AttemptEnd> {
  const { leaf, attempt, number } = latestAttempt(recorder.run, leafId);
  const agent = agentOf(leaf, attempt);
  const warn = (message: string, lacks?: Lack): Promise<void> =>
    recorder.record({ type: 'run.warned', message, taskId: leaf.taskId, lacks });
  const file = transcriptFile(engine.home, recorder.run.info.id, leafId);
  await using transcript = writeTranscript(file, number, warn, isBegun);

  const overBudget = new AbortController();
  // The meter ends only a call that could still spend: no command, and no agent that has given its last reply.
  let closing = agent === undefined;
  using _meter = recorder.subscribe(() => {
    const problem = closing ? undefined : limitCrossedBy(recorder.run);
    if (problem) overBudget.abort(new FanfoldError('budget', problem));
  });
  const signal = AbortSignal.any([taskSignal, overBudget.signal]);

  async function noteWait(message: string | undefined): Promise<void> {
    const wait = message === undefined ? undefined : ({ reason: 'pool', message } as const);
    if (!isDeepStrictEqual(recorder.run.leaves.get(leafId)?.wait, wait))
      await recorder.record({ type: 'leaf.waiting', leafId, wait });
  }

  let warnings = 0;
  let early: CallOutcome | undefined;
  let end: AttemptEnd = { outcome: { text: '' } };
  let isLeft = false;
  try {
    crashPoint('reserved', label);
    for await (const event of events(signal)) {
      switch (event.type) {
        case 'waiting':
          await noteWait(event.message);
          break;
        case 'launching': {
          const { workspace, from, worker } = event;
          if (!attempt.launchedAt) await recorder.record({ type: 'attempt.launched', leafId, workspace, from, worker });
          break;
        }
        case 'transcript':
          await transcript.append(event.records);
          break;
        case 'session':
          await recorder.record({ type: 'attempt.session', leafId, sessionId: event.sessionId });
          crashPoint('spawned', label);
          break;
        case 'spend':
          closing = event.closing;
          await recorder.recordUnsynced({ type: 'attempt.spent', leafId, spend: event.spend });
          crashPoint('mid-stream', label);
          break;
        case 'payer':
          if (agent !== undefined && recorder.run.payers.get(agent)?.name !== event.payer.name)
            await recorder.record({ type: 'agent.billed', agent, payer: event.payer });
          break;
        case 'answered':
          closing = true;
          await recorder.record(...outcomeFacts(leafId, event.outcome));
          early = event.outcome;
          crashPoint('lingering', label);
          break;
        case 'warning':
          if (++warnings <= MOST_WARNINGS) await warn(event.message, event.lacks);
          break;
        case 'outcome':
          end = { outcome: event.outcome };
          // An answer can be a megabyte, and as a rule it is on record already.
          await recorder.record(
            { type: 'attempt.exited', leafId },
            ...(isDeepStrictEqual(early, event.outcome) ? [] : outcomeFacts(leafId, event.outcome)),
          );
          crashPoint('answered', label);
          break;
        case 'left':
          isLeft = true;
          break;
        case 'ended':
          end = event;
          crashPoint('captured', label);
      }
    }
  } catch (error) {
    end = { outcome: { ...end.outcome, problem: toProblem(error, 'workspace') } };
  }
  if (isLeft) throw fromProblem(toProblem(signal.reason, 'cancelled'));
  // The executor reports any stop as `cancelled`. The signal has the real cause, such as the budget.
  const stopped = end.outcome.problem?.code === 'cancelled' && signal.aborted;
  return stopped ? { ...end, outcome: { ...end.outcome, problem: toProblem(signal.reason) } } : end;
}

export function outcomeFacts(leafId: string, { sessionId, spend, problem, text }: CallOutcome): RunFact[] {
  const facts: RunFact[] = [];
  if (sessionId) facts.push({ type: 'attempt.session', leafId, sessionId });
  if (problem) return facts;
  if (spend) facts.push({ type: 'attempt.spent', leafId, spend });
  return [...facts, { type: 'attempt.answered', leafId, text }];
}
