import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isReadOnly } from '../../shared/agents/describe.ts';
import { formatDuration } from '../../shared/format.ts';
import { messageOf, type Problem } from '../../shared/problem.ts';
import { FENCE_ADVICE, remedy } from '../../shared/remedy.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { taskEnvironment } from '../process/environment.ts';
import { SUPERVISOR_LOST } from '../process/protocol.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { cloneEnvironment } from './clone-environment.ts';
import type { Adapter, Failure, Warning } from './common/adapter.ts';
import type { Call, CallEvent, CallOutcome, CallPlace, Env } from './common/call.ts';
import { boundEntry } from './common/entries.ts';
import { launchProblem } from './common/failures.ts';
import { estimateTokens } from './common/plain-output.ts';
import { startDeadline } from './deadline.ts';
import { awaitFirstStart, startDialogue } from './dialogue.ts';
import { behindFence, failureToStart, fenceFor, refusedWriteIn } from './fenced-launch.ts';
import { launchFiles, newTempDir } from './launch-files.ts';
import { OutputReader } from './output-reader.ts';
import { pricerOfCall } from './prices.ts';
import { adapterFor } from './registry.ts';
import { Masker, type Secrets, secretsIn } from './secrets.ts';

/**
 * How often a CLI's usage files are read, and so the longest delay in noticing that a limit was crossed. The budget's
 * bound of one model call rests on a model taking longer to reply than it takes to notice that and stop the CLI.
 */
const REFRESH_MS = 100;
/** How long a CLI that has answered gets to save its session and exit. */
const GRACE_MS = 3000;
const CANCELLED: Problem = { code: 'cancelled', message: 'Stopped before it finished.' };

interface Result {
  code: number | null;
  outcome: CallOutcome;
}

function neverStarted(problem: Problem): Result {
  return { code: null, outcome: { text: '', problem, spend: NO_SPEND } };
}

/** Runs one agent call or command to its end. Every expected failure is an outcome, and nothing is retried. */
export async function* runCall(
  call: Call,
  place: CallPlace,
  supervisor: Supervisor,
  signal: AbortSignal,
): AsyncGenerator<CallEvent> {
  const adapter = adapterFor(call);
  const ownEnv = call.kind === 'agent' ? call.agent.env : {};
  const inherited = await taskEnvironment();
  const secrets = secretsIn(inherited, [ownEnv, ...(place.secretsOf ?? [])]);
  const env = { ...inherited, ...ownEnv };
  const stateFolder = adapter.stateFolder?.(env);
  const entry = boundEntry({ kind: 'prompt', text: new Masker(secrets).mask(adapter.prompt) });
  yield { type: 'transcript', records: [{ at: Date.now(), type: 'entry', entry, stateFolder }] };

  const { code, outcome } = yield* runProcess({ call, adapter, place, env, secrets }, supervisor, signal);
  const answer = outcome.problem ? {} : { answer: outcome.text };
  yield { type: 'transcript', records: [{ at: Date.now(), type: 'exit', code, ...answer }] };
  yield { type: 'outcome', outcome };
}

interface Prepared {
  call: Call;
  adapter: Adapter;
  place: CallPlace;
  env: Env;
  secrets: Secrets;
}

async function* runProcess(
  { call, adapter, place, env: userEnv, secrets }: Prepared,
  supervisor: Supervisor,
  signal: AbortSignal,
): AsyncGenerator<CallEvent, Result> {
  const { root, cwd, marker } = place;
  if (!existsSync(cwd)) {
    const next = 'Check that the folder exists in the code that the task starts from.';
    return neverStarted({ code: 'workspace', message: `The folder ${cwd} does not exist.`, next });
  }
  const tempDir = newTempDir();
  const { fence, warning } = await fenceFor(adapter, place);
  if (warning) yield { type: 'warning', message: warning };
  const launch = adapter.launch(place, { tempDir, env: userEnv, isFenced: fence !== undefined });
  await using files = launchFiles(launch, tempDir);
  try {
    await files.write();
  } catch (error) {
    const message = `A temporary file could not be written: ${messageOf(error)}`;
    return neverStarted({ code: 'workspace', message, next: 'Free some space, or set TMPDIR to a writable folder.' });
  }
  const given = { ...userEnv, ...launch.env };
  const env = { ...(place.source ? cloneEnvironment(given, place.source) : given), PWD: cwd, ...place.env };
  const [price, stateFolder] = [await pricerOfCall(call), adapter.stateFolder?.(env) ?? ''];
  const parser = adapter.createParser({ root, env, price, stateFolder, idPrefix: `${randomUUID().slice(0, 8)}:` });
  if (launch.payer) yield { type: 'payer', payer: launch.payer };
  await parser.refresh?.();
  using firstStart = parser.converse && (await awaitFirstStart(launch.file, signal));
  if (signal.aborted) return neverStarted(CANCELLED);

  const own = new AbortController();
  const stop = AbortSignal.any([signal, own.signal]);
  const { file, args, stdin, interruptFirst } = launch;
  const keepStdinOpen = parser.converse !== undefined;
  const request = { file, args, cwd, env, stdin, keepStdinOpen, marker, interruptFirst, tempDir };
  // A dialogue ends its process itself, after it has asked for the turn to be cancelled.
  await using child = supervisor.spawn(
    { ...request, ...(fence && behindFence(fence, launch, place, tempDir)) },
    keepStdinOpen ? undefined : stop,
  );
  let timedOut = false;
  const isRunning = (): boolean => child.pid !== undefined && !stop.aborted;
  using deadline = startDeadline(place.timeoutS * 1000, isRunning, () => {
    timedOut = true;
    own.abort();
  });

  const isConfined = fence !== undefined || (adapter.hasSandbox && place.fence !== undefined);
  function explain(output: string): Warning | undefined {
    // A read-only agent's writes are meant to be refused, so they get no warning.
    const line = isConfined && !(call.kind === 'agent' && isReadOnly(call.agent)) && refusedWriteIn(output);
    if (!line) return adapter.explain?.(output);
    return { kind: 'warning', message: `The fence refused a write (${line}). ${FENCE_ADVICE}` };
  }
  const reader = new OutputReader({ adapter, parser, secrets, explain, onWait: deadline.extend, stop });
  await using dialogue = parser.converse && startDialogue({ parser, reader, child, request, place, supervisor, stop });
  const refresh = async (): Promise<void> => {
    for (const parsed of (await parser.refresh?.()) ?? []) reader.maskAndNote(parsed);
  };
  function outcomeOf(failure: Failure | undefined): CallOutcome {
    const { text, sessionId, costs, ...progress } = parser.progress();
    // If the model never replied, the call can have cost no more than its prompt.
    const spend = progress.spend ?? (reader.hasModelSpoken ? undefined : price(estimateTokens(adapter.prompt.length)));
    return {
      text,
      ...failure,
      ...(failure && reader.hasToolRun && { madeProgress: true }),
      ...(sessionId && !failure?.sessionLost && { sessionId }),
      ...(spend && { spend }),
      ...(costs?.length && { costs }),
    };
  }
  /** A plain program has answered once it has exited, though what it started may take seconds to end. */
  function hasAnswered(isQuiet: boolean): boolean {
    if (adapter.format === 'events') return parser.progress().answered;
    if (!isQuiet || !child.hasSucceeded) return false;
    reader.end();
    return !parser.classifyExit({ code: 0, tail: '', stderrTail: '' });
  }
  let answeredAt: number | undefined;
  for (let batch = await child.read(REFRESH_MS); batch; batch = await child.read(REFRESH_MS)) {
    for (const output of batch) reader.take(output);
    if (firstStart && batch.some(({ stream }) => stream === 'stdout')) firstStart[Symbol.dispose]();
    await refresh();
    if (adapter.format === 'events' && parser.progress().mustStop) own.abort();
    const isAnswer = answeredAt === undefined && hasAnswered(batch.length === 0);
    yield* reader.drain();
    if (isAnswer) {
      answeredAt = performance.now();
      yield { type: 'answered', outcome: outcomeOf(undefined) };
    }
    if (answeredAt !== undefined && performance.now() - answeredAt > GRACE_MS) own.abort();
  }
  const exit = await child.exit;
  const stopped = exit.stopped || (dialogue !== undefined && stop.aborted);
  if (exit.stopped || exit.code === null) await files.removeLeftovers();
  reader.end();
  await dialogue?.finish();
  await refresh();
  if (!parser.progress().answered) reader.cutOffTools();
  if (exit.survivors.length > 0) {
    const message = `Some of its processes could not be ended (pid ${exit.survivors.join(', ')}). They may belong to another user.`;
    reader.note({ kind: 'warning', message });
  }
  yield* reader.drain();
  const startFailure = exit.failure ?? (fence && failureToStart(exit, file, reader.tail));
  if (startFailure && startFailure.code !== SUPERVISOR_LOST)
    return neverStarted(launchProblem(call, file, startFailure));

  function findFailure(): Failure | undefined {
    const { answered, failure, mustStop } = parser.progress();
    if (answered) return undefined;
    if (mustStop) return failure;
    if (exit.failure) return { problem: launchProblem(call, file, exit.failure) };
    if (stopped && !timedOut) return { problem: CANCELLED };
    if (stopped) {
      const message = `Not finished after ${formatDuration(place.timeoutS * 1000)}, so it was stopped.`;
      return { problem: { code: 'timeout', message, next: 'Raise `timeout_s`, or split the task.' } };
    }
    const { tail, stderrTail, firstError } = reader;
    const classified = failure ?? parser.classifyExit({ ...exit, tail, stderrTail, firstError });
    if (!classified || !fence || !refusedWriteIn(`${firstError}\n${tail}`)) return classified;
    return { ...classified, problem: { ...classified.problem, ...remedy({ kind: 'open_fence' }) } };
  }
  return { code: exit.code, outcome: outcomeOf(findFailure()) };
}
