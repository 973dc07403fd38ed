import { type Problem, toProblem } from '../../../shared/problem.ts';
import { NO_SPEND } from '../../../shared/run/spend.ts';
import { captureWorkspace } from '../../git/capture.ts';
import type { Store } from '../../git/store.ts';
import type { Call, CallEvent, CallOutcome } from '../../harness/call.ts';
import { runCall } from '../../harness/run-call.ts';
import type { Supervisor } from '../../process/supervisor.ts';
import { pointAtClone } from './clone-paths.ts';
import { type AttemptPlace, openWorkspace } from './open-workspace.ts';
import { notice, runSetup, toldOfSetup } from './run-setup.ts';

/** Plain JSON, so that an attempt need not run in the process that asked for it. */
export interface AttemptSpec {
  runId: string;
  /** The task's id, or a script's label. */
  label: string;
  marker: string;
  call: Call;
  place: AttemptPlace;
  timeoutS: number;
  /** Its files are ones that the agent is there to mend or judge, so it starts even if `setup` fails on them. */
  despiteSetup?: boolean;
}

/** What the machine that runs an attempt lends to it. */
export interface AttemptHost {
  supervisor: Supervisor;
  slot: number;
}

export interface AttemptEnd {
  outcome: CallOutcome;
  /** The workspace as it was left. */
  commit?: string;
  /** Why there is no commit, though the call ran in a clone. */
  unsaved?: Problem;
}

export type AttemptEvent =
  /** The process starts only once the consumer asks for the next event. */
  { type: 'launching'; workspace: string } | CallEvent | ({ type: 'ended' } & AttemptEnd);

export const STOPPED: Problem = { code: 'cancelled', message: 'Stopped.' };

/** One launch of a call in its workspace. It never retries and knows no journal. */
export async function* runAttempt(
  spec: AttemptSpec,
  host: AttemptHost,
  signal: AbortSignal,
): AsyncGenerator<AttemptEvent> {
  const { runId, place } = spec;
  const slot = String(host.slot);
  await using workspace = await openWorkspace(runId, place, slot);
  const { root, cwd, setupDue } = workspace;
  const env = { FANFOLD_RUN: runId, FANFOLD_TASK: spec.label, FANFOLD_SLOT: slot };
  const callPlace = { root, cwd, marker: spec.marker, env, timeoutS: spec.timeoutS, isClone: place.kind === 'clone' };
  for (const message of workspace.warnings) yield { type: 'warning', message };

  let asked = spec.call;
  if (setupDue) {
    const problem = yield* runSetup(setupDue.command, callPlace, host.supervisor, signal, lossOfSetup(spec));
    if (problem) {
      if (problem.code !== 'setup' || !spec.despiteSetup || asked.kind !== 'agent') return yield neverLaunched(problem);
      yield { type: 'warning', message: problem.message };
      asked = toldOfSetup(asked, setupDue.command, problem);
    }
    await setupDue.record(!problem);
  } else if (place.kind === 'clone' && place.setup) {
    yield notice('info', 'Setup was not run again: this workspace still has what it made.');
  }
  if (signal.aborted) return yield neverLaunched(STOPPED);

  const { call, warnings } = place.kind === 'clone' ? pointAtClone(asked, place.store, root) : { call: asked };
  for (const message of warnings ?? []) yield { type: 'warning', message };
  yield { type: 'launching', workspace: cwd };
  for await (const event of runCall(call, callPlace, host.supervisor, signal)) {
    if (event.type !== 'outcome') {
      yield event;
      continue;
    }
    const outcome = settleOutcome(event.outcome);
    yield { type: 'outcome', outcome };
    if (place.kind !== 'clone' || place.discard) return yield { type: 'ended', outcome };
    const { warnings, ...end } = await capture(place.store, slot, { runId, start: place.from });
    for (const message of warnings) yield { type: 'warning', message };
    yield { type: 'ended', outcome, ...end };
  }
}

function lossOfSetup({ place, despiteSetup }: AttemptSpec): string | undefined {
  if (despiteSetup) return 'the agent starts without that';
  return place.kind === 'clone' && place.discard ? 'the result could not be checked' : undefined;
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
): Promise<Omit<AttemptEnd, 'outcome'> & { warnings: string[] }> {
  try {
    return await captureWorkspace(store, slot, source);
  } catch (error) {
    return { unsaved: toProblem(error), warnings: [] };
  }
}
