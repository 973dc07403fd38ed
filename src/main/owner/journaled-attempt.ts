import { isDeepStrictEqual } from 'node:util';
import { FanfoldError, toProblem } from '../../shared/problem.ts';
import { latestAttemptId } from '../../shared/run/model/attempt-id.ts';
import type { Lack, RunFact } from '../../shared/run/model/events.ts';
import { spendOf } from '../../shared/run/model/select.ts';
import { crossedLimit } from '../../shared/run/rules/limits.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import type { AttemptEnd, AttemptSpec, Job, PortableAgent } from '../executor/executor.ts';
import { portable } from '../executor/executor.ts';
import type { CallOutcome } from '../harness/common/call.ts';
import { crashPoint } from '../process/crash-point.ts';
import { writeTranscript } from '../reading/transcript/transcript-writer.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import { projectsOf } from '../storage/project-store.ts';
import type { LeafRequest } from '../tasks/leaf-request.ts';
import type { RunContext } from './context.ts';

/** The most warnings of one attempt that go into the journal. Its transcript has them all. */
const MOST_WARNINGS = 50;

/** Runs the attempt that the gate has just reserved, and journals what it reports as it arrives. */
export async function journaledAttempt(
  context: RunContext,
  { leaf, label, call, place, timeoutS }: LeafRequest,
  taskSignal: AbortSignal,
): Promise<AttemptEnd> {
  const { engine, recorder, executor, repositories } = context;
  const runId = recorder.run.info.id;
  const { leaf: queued, number } = latestAttempt(recorder.run, leaf.id);
  const warn = (message: string, lacks?: Lack): Promise<void> =>
    recorder.record({ type: 'run.warned', message, taskId: leaf.taskId, lacks });
  await using transcript = writeTranscript(transcriptFile(engine.home, runId, leaf.id), number, warn);

  const overBudget = new AbortController();
  // The meter ends only a call that could still spend: no command, and no agent that has given its last reply.
  let closing = call.kind === 'command';
  using _meter = recorder.subscribe(() => {
    const problem = closing ? undefined : crossedLimit(recorder.run);
    if (problem) overBudget.abort(new FanfoldError('budget', problem));
  });
  const signal = AbortSignal.any([taskSignal, overBudget.signal]);

  const from = place.kind === 'clone' ? place.from : undefined;
  // The task's own work, or conflict markers, can break `setup`, and then only an agent can mend it.
  const isUnproven = from !== leaf.start?.commit || leaf.start?.conflicts !== undefined;
  const spec: AttemptSpec = {
    id: latestAttemptId(recorder.run, queued),
    runId,
    label,
    job: jobFor(call, context),
    place,
    guarded: projectsOf(recorder.run).map((top) => repositories.idOf(top)),
    timeoutS,
    despiteSetup: call.kind === 'agent' && isUnproven,
  };
  let warnings = 0;
  let early: CallOutcome | undefined;
  let end: AttemptEnd = { outcome: { text: '' } };
  try {
    crashPoint('reserved', label);
    for await (const event of executor.run(spec, signal)) {
      switch (event.type) {
        case 'launching':
          await recorder.record({
            type: 'attempt.launched',
            leafId: leaf.id,
            workspace: executor.describe(place, event.slot),
            from,
          });
          break;
        case 'transcript':
          await transcript.append(event.records);
          break;
        case 'session':
          await recorder.record({ type: 'attempt.session', leafId: leaf.id, sessionId: event.sessionId });
          crashPoint('spawned', label);
          break;
        case 'spend':
          closing = event.closing;
          await recorder.recordUnsynced({ type: 'attempt.spent', leafId: leaf.id, spend: event.spend });
          crashPoint('mid-stream', label);
          break;
        case 'payer':
          if (call.kind === 'agent' && recorder.run.payers.get(call.agent.name)?.name !== event.payer.name) {
            await recorder.record({ type: 'agent.billed', agent: call.agent.name, payer: event.payer });
          }
          break;
        case 'answered':
          closing = true;
          await recorder.record(...outcomeFacts(leaf.id, event.outcome));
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
            { type: 'attempt.exited', leafId: leaf.id },
            ...(isDeepStrictEqual(early, event.outcome) ? [] : outcomeFacts(leaf.id, event.outcome)),
          );
          crashPoint('answered', label);
          break;
        case 'ended':
          end = event;
          crashPoint('captured', label);
      }
    }
  } catch (error) {
    end = { outcome: { ...end.outcome, problem: toProblem(error, 'workspace') } };
  }
  // The executor reports any stop as `cancelled`. The signal has the real cause, such as the budget.
  const stopped = end.outcome.problem?.code === 'cancelled' && signal.aborted;
  return stopped ? { ...end, outcome: { ...end.outcome, problem: toProblem(signal.reason) } } : end;
}

/** Adds the dollars that are left: a CLI that watches its own cost can stop sooner than Fanfold can stop it. */
function jobFor(call: Job, { recorder: { run }, history }: RunContext): Job<PortableAgent> {
  if (call.kind !== 'agent') return call;
  const left = (run.budget.max_usd ?? 0) - spendOf(run).usd;
  return { ...call, agent: portable(call.agent), earlierCosts: history.costs(), maxUsd: left > 0 ? left : undefined };
}

export function outcomeFacts(leafId: string, { sessionId, spend, problem, text }: CallOutcome): RunFact[] {
  const facts: RunFact[] = [];
  if (sessionId) facts.push({ type: 'attempt.session', leafId, sessionId });
  if (problem) return facts;
  if (spend) facts.push({ type: 'attempt.spent', leafId, spend });
  return [...facts, { type: 'attempt.answered', leafId, text }];
}
