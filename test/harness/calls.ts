import { afterAll } from 'vitest';
import type { AgentCall, Call, CallEvent, CallPlace } from '../../src/main/harness/common/call.ts';
import { runCall } from '../../src/main/harness/run-call.ts';
import { startSupervisor } from '../../src/main/process/supervisor.ts';
import type { Agent } from '../../src/shared/agents/agent.ts';

export const supervisor = startSupervisor();
afterAll(() => supervisor[Symbol.asyncDispose]());

export function agentOf(settings: Partial<Agent>): Agent {
  return { name: 'a', harness: 'generic', reserve_tokens: 1, timeout_s: 100, env: {}, args: [], ...settings };
}

export function agentCall(settings: Partial<Agent>, prompt = 'Go.', rest: Partial<AgentCall> = {}): AgentCall {
  return { kind: 'agent', agent: agentOf(settings), prompt, readable: [], ...rest };
}

interface Options extends Partial<CallPlace> {
  /** Stops the call at the first event for which this holds. */
  stopAt?: (event: CallEvent) => boolean;
  onEvent?: (event: CallEvent) => void;
  signal?: AbortSignal;
}

export async function run(call: Call, dir: string, { stopAt, onEvent, signal, ...rest }: Options = {}) {
  const place = { root: dir, cwd: dir, marker: crypto.randomUUID(), env: {}, timeoutS: 100, ...rest };
  const stop = new AbortController();
  const events: CallEvent[] = [];
  for await (const event of runCall(call, place, supervisor, signal ?? stop.signal)) {
    events.push(event);
    onEvent?.(event);
    if (stopAt?.(event)) stop.abort();
  }
  const last = events.at(-1);
  if (last?.type !== 'outcome') throw new Error('The outcome must come last.');
  const records = events.flatMap((event) => (event.type === 'transcript' ? event.records : []));
  return {
    ...last.outcome,
    events,
    records,
    entries: records.flatMap((record) => (record.type === 'entry' ? [record.entry] : [])),
    raw: records.flatMap((record) => (record.type === 'raw' ? [record.text] : [])),
    warnings: events.flatMap((event) => (event.type === 'warning' ? [event.message] : [])),
  };
}

/** For `stopAt`: the event records this text, other than in the prompt. */
export const printed = (text: string) => (event: CallEvent) =>
  event.type === 'transcript' &&
  event.records.some((record: any) => record.entry?.kind !== 'prompt' && JSON.stringify(record).includes(text));

export async function* inOrder<T>(items: T[]) {
  yield* items;
}
