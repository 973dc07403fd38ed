import { priced } from '../../shared/run/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import { taskEnvironment } from '../process/environment.ts';
import { adapterFor } from './adapters.ts';
import type { Call, CallOutcome } from './call.ts';

/** What can still be known of a call whose owner died, from the transcript records of that one attempt. */
export async function replayCall(call: Call, records: AsyncIterable<TranscriptRecord>): Promise<CallOutcome> {
  const agent = call.kind === 'agent' ? call.agent : undefined;
  const adapter = adapterFor(call);
  const past = { startedAt: Number.POSITIVE_INFINITY, promptLength: 0 };
  const env = agent ? await taskEnvironment(agent.env) : {};
  const parser = adapter.createParser({ root: '', env, idPrefix: '', past });

  let answer: string | undefined;
  for await (const record of records) {
    past.startedAt = Math.min(past.startedAt, record.at);
    if (record.type === 'exit') answer = record.answer;
    else if (record.type === 'raw' && adapter.format === 'events') parser.parse(record.text);
    else if (record.type === 'entry' && adapter.format === 'text') {
      const { entry } = record;
      if (entry.kind === 'prompt') past.promptLength = entry.text.length + (entry.omitted ?? 0);
      else if (entry.kind === 'output' && entry.stream === 'stdout') parser.parse(entry.text);
    }
  }
  await parser.refresh?.();

  const { text, answered, sessionId, spend, failure } = parser.progress();
  const outcome: CallOutcome = {
    text: answer ?? text,
    ...(failure?.sessionLost ? { sessionLost: true } : sessionId && { sessionId }),
    ...(spend && { spend: priced(spend, agent?.price) }),
  };
  if (answered || answer !== undefined) return outcome;
  const message = 'Fanfold ended while this was running.';
  return { ...outcome, problem: { code: 'interrupted', message, next: 'Resume the run.' } };
}
