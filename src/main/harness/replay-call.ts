import type { TranscriptRecord } from '../../shared/transcript.ts';
import { taskEnvironment } from '../process/environment.ts';
import type { Parser } from './common/adapter.ts';
import type { Call, CallOutcome } from './common/call.ts';
import { estimateTokens } from './common/plain-output.ts';
import { isFromModel } from './output-reader.ts';
import { pricerOfCall } from './prices.ts';
import { adapterFor } from './registry.ts';

/** Rebuilds a call's outcome from its attempt's transcript, after the process that owned the run has died. */
export async function replayCall(call: Call, records: AsyncIterable<TranscriptRecord>): Promise<CallOutcome> {
  const adapter = adapterFor(call);
  const past = { startedAt: Number.POSITIVE_INFINITY, promptLength: 0 };
  const env = call.kind === 'agent' ? await taskEnvironment(call.agent.env) : {};
  const price = await pricerOfCall(call);
  const open = (stateFolder = adapter.stateFolder?.(env) ?? ''): Parser =>
    adapter.createParser({ root: '', env, idPrefix: '', price, stateFolder, past });

  let parser = open();
  let answer: string | undefined;
  let hasModelSpoken = false;
  for await (const record of records) {
    past.startedAt = Math.min(past.startedAt, record.at);
    if (record.type === 'exit') answer = record.answer;
    else if (record.type === 'raw' && adapter.format === 'events') {
      hasModelSpoken = parser.parse(record.text).some(isFromModel) || hasModelSpoken;
    } else if (record.type === 'entry') {
      const { entry, stateFolder } = record;
      if (stateFolder) parser = open(stateFolder);
      if (entry.kind === 'prompt') past.promptLength = entry.text.length + (entry.omitted ?? 0);
      else if (adapter.format === 'text' && entry.kind === 'output' && entry.stream === 'stdout')
        parser.parse(entry.text);
    }
  }
  await parser.refresh?.();

  const { text, answered, sessionId, failure, costs, ...progress } = parser.progress();
  const spend =
    progress.spend ??
    (hasModelSpoken || past.promptLength === 0 ? undefined : price(estimateTokens(past.promptLength)));
  const outcome: CallOutcome = {
    text: answer ?? text,
    ...(failure?.sessionLost ? { sessionLost: true } : sessionId && { sessionId }),
    ...(spend && { spend }),
    ...(costs?.length && { costs }),
  };
  if (answered || answer !== undefined) return outcome;
  const message = 'Fanfold ended while this was running.';
  return { ...outcome, problem: { code: 'interrupted', message, next: 'Resume the run.' } };
}
