import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { formatDuration } from '../../shared/format.ts';
import { messageOf, type Problem } from '../../shared/problem.ts';
import { NO_SPEND, priced } from '../../shared/run/spend.ts';
import { taskEnvironment } from '../process/environment.ts';
import { type Exit, SUPERVISOR_LOST } from '../process/protocol.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Adapter, Failure } from './adapter.ts';
import { adapterFor } from './adapters.ts';
import type { Call, CallEvent, CallOutcome, CallPlace } from './call.ts';
import { startDeadline } from './deadline.ts';
import { startDialogue } from './dialogue.ts';
import { boundEntry } from './entries.ts';
import { launchProblem } from './failures.ts';
import { awaitFirstStart } from './first-start.ts';
import { launchFiles, newTempDir } from './launch-files.ts';
import { OutputReader } from './output-reader.ts';

const REFRESH_MS = 250;
const CANCELLED: Problem = { code: 'cancelled', message: 'Stopped before it finished.' };

interface Result {
  code: number | null;
  outcome: CallOutcome;
}

function neverStarted(problem: Problem): Result {
  return { code: null, outcome: { text: '', problem, spend: NO_SPEND } };
}

function timeoutProblem(timeoutS: number): Problem {
  const message = `Not finished after ${formatDuration(timeoutS * 1000)}, so it was stopped.`;
  return { code: 'timeout', message, next: 'Raise `timeout_s`, or split the task.' };
}

function survivorsWarning({ survivors }: Exit): string {
  return `Some of its processes could not be ended (pid ${survivors.join(', ')}). They may belong to another user.`;
}

/** Runs one agent call or command to its end. Every expected failure is an outcome, and nothing is retried. */
export async function* runCall(
  call: Call,
  place: CallPlace,
  supervisor: Supervisor,
  signal: AbortSignal,
): AsyncGenerator<CallEvent> {
  const adapter = adapterFor(call);
  const entry = boundEntry({ kind: 'prompt', text: adapter.prompt });
  yield { type: 'transcript', records: [{ at: Date.now(), type: 'entry', entry }] };

  const { code, outcome } = yield* runProcess(call, adapter, place, supervisor, signal);
  const answer = outcome.problem ? {} : { answer: outcome.text };
  yield { type: 'transcript', records: [{ at: Date.now(), type: 'exit', code, ...answer }] };
  yield { type: 'outcome', outcome };
}

async function* runProcess(
  call: Call,
  adapter: Adapter,
  place: CallPlace,
  supervisor: Supervisor,
  signal: AbortSignal,
): AsyncGenerator<CallEvent, Result> {
  const { root, cwd, marker } = place;
  if (!existsSync(cwd)) {
    const next = 'Check that the folder exists in the code that the task starts from.';
    return neverStarted({ code: 'workspace', message: `The folder ${cwd} does not exist.`, next });
  }
  const tempDir = newTempDir();
  const launch = adapter.launch(place, tempDir);
  await using files = launchFiles(launch, tempDir);
  try {
    await files.write();
  } catch (error) {
    const message = `A temporary file could not be written: ${messageOf(error)}`;
    return neverStarted({ code: 'workspace', message, next: 'Free some space, or set TMPDIR to a writable folder.' });
  }
  const env = await taskEnvironment({ PWD: cwd, ...launch.env, ...place.env });
  const parser = adapter.createParser({ root, env, idPrefix: `${randomUUID().slice(0, 8)}:` });
  await parser.refresh?.();
  using firstStart = parser.converse && (await awaitFirstStart(launch.file, signal));
  if (signal.aborted) return neverStarted(CANCELLED);

  const own = new AbortController();
  const stop = AbortSignal.any([signal, own.signal]);
  const { file, args, stdin, interruptFirst } = launch;
  const keepStdinOpen = parser.converse !== undefined;
  const request = { file, args, cwd, env, stdin, keepStdinOpen, marker, interruptFirst, tempDir };
  // A dialogue ends its process itself, after it has asked for the turn to be cancelled.
  await using child = supervisor.spawn(request, keepStdinOpen ? undefined : stop);
  let timedOut = false;
  using deadline = startDeadline(
    place.timeoutS * 1000,
    () => child.pid !== undefined && !stop.aborted,
    () => {
      timedOut = true;
      own.abort();
    },
  );

  const price = call.kind === 'agent' ? call.agent.price : undefined;
  const reader = new OutputReader({ format: adapter.format, parser, price, onWait: deadline.extend });
  await using dialogue = keepStdinOpen
    ? startDialogue({ parser, reader, child, request, place, supervisor, stop })
    : undefined;
  const refresh = async (): Promise<void> => {
    for (const finding of (await parser.refresh?.()) ?? []) reader.note(finding);
  };
  const patienceMs = parser.refresh || dialogue ? REFRESH_MS : undefined;
  for (let batch = await child.read(patienceMs); batch; batch = await child.read(patienceMs)) {
    for (const output of batch) reader.take(output);
    if (firstStart && batch.some(({ stream }) => stream === 'stdout')) firstStart[Symbol.dispose]();
    await refresh();
    if (adapter.format === 'events' && parser.progress().astray) own.abort();
    yield* reader.drain();
  }
  const exit = await child.exit;
  const stopped = exit.stopped || (dialogue !== undefined && stop.aborted);
  if (exit.stopped || exit.code === null) await files.removeLitter();
  reader.end();
  await dialogue?.hangUp();
  await refresh();
  if (exit.survivors.length > 0) reader.note({ kind: 'warning', message: survivorsWarning(exit) });
  yield* reader.drain();
  if (exit.failure && exit.failure.code !== SUPERVISOR_LOST)
    return neverStarted(launchProblem(call, file, exit.failure));

  function findFailure(): Failure | undefined {
    const { answered, failure, astray } = parser.progress();
    if (answered) return undefined;
    if (astray) return failure;
    if (exit.failure) return { problem: launchProblem(call, file, exit.failure) };
    if (stopped) return { problem: timedOut ? timeoutProblem(place.timeoutS) : CANCELLED };
    return failure ?? parser.judge({ ...exit, tail: reader.tail, stderrTail: reader.stderrTail });
  }
  const failure = findFailure();
  const { text, sessionId, spend } = parser.progress();
  const outcome: CallOutcome = {
    text,
    ...failure,
    ...(sessionId && !failure?.sessionLost && { sessionId }),
    ...(spend && { spend: priced(spend, price) }),
  };
  return { code: exit.code, outcome };
}
