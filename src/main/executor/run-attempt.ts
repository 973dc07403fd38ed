import type { FenceSettings } from '../../shared/agents/agent.ts';
import { isReadOnly } from '../../shared/agents/describe.ts';
import { messageOf, type Problem, STOPPED, toProblem } from '../../shared/problem.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { captureWorkspace } from '../git/capture.ts';
import type { Store } from '../git/store.ts';
import type { Call, CallEvent, CallOutcome, CallPlace } from '../harness/common/call.ts';
import { refusalWithoutFence } from '../harness/fenced-launch.ts';
import { runCall } from '../harness/run-call.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { pointAtClone } from './clone-paths.ts';
import type { AttemptEvent, AttemptSpec, Captured } from './executor.ts';
import { fencePlace } from './fence-place.ts';
import { type LocalPlace, openWorkspace } from './open-workspace.ts';
import { installFailed, notice, runSetup, setupFailed, toldOfSetup } from './run-setup.ts';

type LocalSpec = Omit<AttemptSpec, 'place'> & { call: Call; place: LocalPlace };

/** What the executor supplies to an attempt. */
interface AttemptHost {
  supervisor: Supervisor;
  slot: number;
  /** The folders that the fence keeps tasks from writing to. */
  closed: string[];
  commands: FenceSettings;
  secretsOf: CallPlace['secretsOf'];
}

/** One launch of a call in its workspace. */
export async function* runAttempt(
  spec: LocalSpec,
  host: AttemptHost,
  signal: AbortSignal,
): AsyncGenerator<AttemptEvent> {
  const { runId, place } = spec;
  const slot = String(host.slot);
  const refusal = place.kind === 'in_place' ? undefined : await refusalWithoutFence(spec.call);
  if (refusal) return yield neverLaunched(refusal);
  await using workspace = await openWorkspace(runId, place, slot, spec.call);
  const { root, cwd, source, shared = [], setupDue } = workspace;
  const env = { FANFOLD_RUN: runId, FANFOLD_TASK: spec.label, FANFOLD_SLOT: slot };
  const common = { root, cwd, source, marker: spec.id, env, timeoutS: spec.timeoutS, secretsOf: host.secretsOf };
  function placeFor(settings: FenceSettings): CallPlace {
    if (place.kind !== 'in_place') return { ...common, ...fencePlace(settings, [...host.closed, ...shared], [root]) };
    // In place, only an agent that is to change nothing can be kept out of the folder.
    const onlyReads = spec.call.kind === 'agent' && isReadOnly(spec.call.agent);
    const inPlace = onlyReads ? settings : { ...settings, fence: false };
    return { ...common, ...fencePlace(inPlace, [...host.closed, root], []) };
  }
  for (const message of workspace.warnings) yield { type: 'warning', message };

  let asked = spec.call;
  if (setupDue && place.kind === 'clone') {
    const failure = yield* runSetup(setupDue.command, placeFor(host.commands), host.supervisor, signal);
    let problem = failure;
    if (failure?.code === 'setup') {
      problem = place.setup ? setupFailed(failure, lossOfSetup(spec)) : installFailed(failure, place.discard);
    }
    if (problem) {
      const goesOn = place.setup ? spec.despiteSetup : !place.discard;
      if (problem.code !== 'setup' || !goesOn) return yield neverLaunched(problem);
      yield { type: 'warning', message: problem.message };
      if (asked.kind === 'agent') asked = toldOfSetup(asked, setupDue.command, problem);
    }
    await setupDue.record(!problem);
  } else if (place.kind === 'clone' && place.setup) {
    yield notice('info', 'Setup was not run again: this workspace still has what it made.');
  }
  if (signal.aborted) return yield neverLaunched(STOPPED);

  const { call, warnings } = place.kind === 'clone' ? pointAtClone(asked, place.store, root) : { call: asked };
  for (const message of warnings ?? []) yield { type: 'warning', message };
  yield {
    type: 'launching',
    workspace: place.kind === 'empty' ? '' : cwd,
    from: place.kind === 'clone' ? place.from : undefined,
  };
  const callPlace = placeFor(call.kind === 'agent' ? call.agent : host.commands);
  const outcome = settleOutcome(yield* untilOutcome(runCall(call, callPlace, host.supervisor, signal)));
  yield { type: 'outcome', outcome };
  if (place.kind !== 'clone' || place.discard) return yield { type: 'ended', outcome };
  const { warnings: ofCapture, ...end } = await capture(place.store, slot, { runId, start: place.from });
  // The leaf will be tried again on these files, and its final capture gives any warnings that still apply.
  const goesOn = outcome.problem?.code === 'rate_limit' || outcome.problem?.code === 'outage';
  if (!goesOn) for (const message of ofCapture) yield { type: 'warning', message };
  yield { type: 'ended', outcome, ...end };
}

/** A fault of Fanfold's own in reading a CLI ends the call, and must not cost its work too. */
async function* untilOutcome(events: AsyncIterable<CallEvent>): AsyncGenerator<CallEvent, CallOutcome> {
  let outcome: CallOutcome = { text: '' };
  try {
    for await (const event of events) {
      if (event.type === 'outcome' || event.type === 'answered') outcome = event.outcome;
      if (event.type !== 'outcome') yield event;
    }
    return outcome;
  } catch (error) {
    const message = `Fanfold could not follow the call, and ended it: ${messageOf(error)}`;
    return { ...outcome, problem: { code: 'interrupted', message, next: 'Its work is kept. Resume the run.' } };
  }
}

function lossOfSetup({ place, despiteSetup }: LocalSpec): string {
  if (despiteSetup) return 'the agent starts without that';
  return place.kind === 'clone' && place.discard ? 'the result could not be checked' : 'the task did not start';
}

function neverLaunched(problem: Problem): AttemptEvent {
  return { type: 'ended', outcome: { text: '', spend: NO_SPEND, problem } };
}

/** A CLI that gave up on the answer's format has still done the work. Validation and repair come next. */
export function settleOutcome(outcome: CallOutcome): CallOutcome {
  return outcome.problem?.code === 'schema' ? { ...outcome, problem: undefined } : outcome;
}

export async function capture(
  store: Store,
  slot: string,
  source: { runId: string; start: string },
): Promise<Captured & { warnings: string[] }> {
  return captureWorkspace(store, slot, source).catch((error) => ({ unsaved: toProblem(error), warnings: [] }));
}
