import { formatDuration } from '../../shared/format.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { Command } from '../../shared/plan/plan.ts';
import type { Problem } from '../../shared/problem.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { AgentCall, CallEvent, CallPlace } from '../harness/common/call.ts';
import { runCall } from '../harness/run-call.ts';
import type { Supervisor } from '../process/supervisor.ts';

/** Only there to end a setup that hangs. The task's own limit starts afterwards. */
const SETUP_TIMEOUT_S = 3600;

/** Runs `setup` ahead of the call, in the same transcript. Returns why it failed, if it did. */
export async function* runSetup(
  command: Command,
  place: CallPlace,
  supervisor: Supervisor,
  signal: AbortSignal,
): AsyncGenerator<CallEvent, Problem | undefined> {
  const began = performance.now();
  let problem: Problem | undefined;
  const events = runCall({ kind: 'command', command }, { ...place, timeoutS: SETUP_TIMEOUT_S }, supervisor, signal);
  for await (const event of events) {
    if (event.type === 'transcript') yield { ...event, records: event.records.flatMap(asSetupRecord) };
    else if (event.type === 'warning') yield event;
    else if (event.type === 'outcome') problem = event.outcome.problem;
  }
  const took = formatDuration(performance.now() - began);
  yield notice(problem ? 'error' : 'info', `Setup ${problem ? 'ended unfinished after' : 'took'} ${took}.`);
  if (!problem || problem.code === 'cancelled') return problem;
  return { ...problem, code: 'setup' };
}

export function setupFailed({ message, next, remedy }: Problem, consequence: string): Problem {
  return {
    code: 'setup',
    message: `The workspace could not be set up, so ${consequence}. ${message}`,
    next: `${next ?? ''} Resume the run to try again. If the \`setup\` command itself is wrong, correct it and start a new run.`.trim(),
    ...(remedy?.kind === 'open_fence' && { remedy }),
  };
}

export function installFailed({ message, next, remedy }: Problem, isCheck = false): Problem {
  const consequence = isCheck ? 'so it could not be checked' : 'so this ran without that';
  return {
    code: 'setup',
    message: `The packages could not be installed for the changed code, ${consequence}. ${message}`,
    next,
    remedy,
  };
}

export function toldOfSetup(call: AgentCall, command: Command, { message }: Problem): AgentCall {
  const told = `This set-up command fails on the files as they are now:\n${formatCommand(command)}\n${message}`;
  // No argument can hold a NUL, and a generic agent may take its prompt as one.
  return { ...call, prompt: `${call.prompt}\n\n${told.replaceAll('\0', '')}` };
}

export function notice(level: 'info' | 'error', text: string): CallEvent {
  const entry = { kind: 'notice', level, text } as const;
  return { type: 'transcript', records: [{ at: Date.now(), type: 'entry', entry }] };
}

/**
 * Setup's output, without its prompt and exit records. Recovery takes what lies between those two for the call's own
 * output.
 */
function asSetupRecord(record: TranscriptRecord): TranscriptRecord[] {
  if (record.type !== 'entry') return [];
  const { entry } = record;
  if (entry.kind !== 'prompt') return [record];
  return [{ ...record, entry: { kind: 'notice', level: 'info', text: `Setup: ${entry.text}` } }];
}

/** An attempt's records from the call's prompt on. */
export async function* afterSetup(records: AsyncIterable<TranscriptRecord>): AsyncGenerator<TranscriptRecord> {
  let begun = false;
  for await (const record of records) {
    begun ||= record.type === 'entry' && record.entry.kind === 'prompt';
    if (begun) yield record;
  }
}
