import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { type Problem, toProblem } from '../../../shared/problem.ts';
import { NO_SPEND } from '../../../shared/run/spend.ts';
import { captureWorkspace } from '../../git/capture.ts';
import type { Store } from '../../git/store.ts';
import { prepareWorkspace, workspaceDir } from '../../git/workspace.ts';
import type { Call, CallEvent, CallOutcome } from '../../harness/call.ts';
import { runCall } from '../../harness/run-call.ts';
import type { Supervisor } from '../../process/supervisor.ts';
import { pointAtClone } from './clone-paths.ts';

export type AttemptPlace =
  /** `folder` is the opened folder in the user's repository; the call starts in the clone's counterpart. */
  | { kind: 'clone'; store: Store; folder: string; from: string }
  | { kind: 'in_place'; root: string; folder: string }
  | { kind: 'empty' };

/** Plain JSON, so that an attempt need not run in the process that asked for it. */
export interface AttemptSpec {
  runId: string;
  /** The task's id, or a script's label. */
  label: string;
  marker: string;
  call: Call;
  place: AttemptPlace;
  timeoutS: number;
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
  if (signal.aborted) return yield { type: 'ended', outcome: { text: '', spend: NO_SPEND, problem: STOPPED } };

  const { root, cwd } = workspace;
  const { call, warnings } = place.kind === 'clone' ? pointAtClone(spec.call, place.store, root) : { call: spec.call };
  for (const message of warnings ?? []) yield { type: 'warning', message };
  yield { type: 'launching', workspace: cwd };

  const env = { FANFOLD_RUN: runId, FANFOLD_TASK: spec.label, FANFOLD_SLOT: slot };
  const callPlace = { root, cwd, marker: spec.marker, env, timeoutS: spec.timeoutS, isClone: place.kind === 'clone' };
  for await (const event of runCall(call, callPlace, host.supervisor, signal)) {
    if (event.type !== 'outcome') {
      yield event;
      continue;
    }
    const outcome = settleOutcome(event.outcome);
    yield { type: 'outcome', outcome };
    if (place.kind !== 'clone') return yield { type: 'ended', outcome };
    const { warnings, ...end } = await capture(place.store, slot, { runId, start: place.from }, outcome);
    for (const message of warnings) yield { type: 'warning', message };
    yield { type: 'ended', ...end };
  }
}

/** A CLI that gave up on the answer's format has still done the work. Validation and repair come next. */
export function settleOutcome(outcome: CallOutcome): CallOutcome {
  return outcome.problem?.code === 'schema' ? { ...outcome, problem: undefined } : outcome;
}

export async function capture(
  store: Store,
  slot: string,
  source: { runId: string; start: string },
  outcome: CallOutcome,
): Promise<AttemptEnd & { warnings: string[] }> {
  try {
    return { outcome, ...(await captureWorkspace(store, slot, source)) };
  } catch (error) {
    return { outcome: { ...outcome, problem: { ...toProblem(error), code: 'workspace' } }, warnings: [] };
  }
}

async function openWorkspace(
  runId: string,
  place: AttemptPlace,
  slot: string,
): Promise<AsyncDisposable & { root: string; cwd: string }> {
  const keep = { [Symbol.asyncDispose]: async () => {} };
  switch (place.kind) {
    case 'in_place':
      return { root: place.root, cwd: place.folder, ...keep };
    case 'empty': {
      const root = await mkdtemp(join(tmpdir(), 'fanfold-'));
      return { root, cwd: root, [Symbol.asyncDispose]: () => rm(root, { recursive: true, force: true }) };
    }
    case 'clone': {
      await prepareWorkspace(place.store, slot, { runId, start: place.from });
      const root = workspaceDir(place.store, slot);
      const cwd = join(root, relative(place.store.top, place.folder));
      // Git holds no empty folders.
      await mkdir(cwd, { recursive: true });
      return { root, cwd, ...keep };
    }
  }
}
