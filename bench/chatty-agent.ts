// Stands in for Claude Code: `stream SECONDS` prints an event every 50 ms, and `burst COUNT` that many at once.
// Text carries the time at which it was printed, as `@milliseconds;`.
import { readFileSync, writeSync } from 'node:fs';

const EVENTS_A_SECOND = 20;
const [mode, amount] = readFileSync(0, 'utf8').trim().split(' ');

/** Model calls of 50 events each: a message in pieces, then a command and its output. */
function* events(): Generator<object, never> {
  const streamed = (event: object): object => ({ type: 'stream_event', event });
  const stamp = (): string => `@${Date.now()};`;
  yield { type: 'system', subtype: 'init', session_id: crypto.randomUUID() };
  for (let call = 0; ; call += 1) {
    const message = { id: `message-${call}`, usage: { input_tokens: 100, output_tokens: 1 } };
    yield streamed({ type: 'message_start', message });
    yield streamed({ type: 'content_block_start', content_block: { type: 'text' } });
    let whole = '';
    for (let piece = 0; piece < 44; piece += 1) {
      const text = piece % 4 === 3 ? `${stamp()} ` : ['The ', '**next** ', '`step` '][piece % 4];
      whole += text;
      yield streamed({ type: 'content_block_delta', delta: { type: 'text_delta', text } });
    }
    yield { type: 'assistant', message: { ...message, content: [{ type: 'text', text: whole }] } };
    // Only now, since the generator pauses at each event and the stamp must be of this one.
    const tool = { type: 'tool_use', id: `tool-${call}`, name: 'Bash', input: { command: `npm test ${stamp()}` } };
    yield { type: 'assistant', message: { ...message, content: [tool] } };
    yield streamed({ type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 50 } });
    yield { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: tool.id, content: '12 passed' }] } };
  }
}

const source = events();
const print = (event: object): unknown => writeSync(1, `${JSON.stringify(event)}\n`);
// Many of these share the machine with what is measured, and this sleep costs far less than a timer.
const neverChanged = new Int32Array(new SharedArrayBuffer(4));
const count = Number(amount) * (mode === 'stream' ? EVENTS_A_SECOND : 1);
const began = performance.now();
for (let printed = 0; printed < count; printed += 1) {
  const early = mode === 'stream' ? began + (1000 * printed) / EVENTS_A_SECOND - performance.now() : 0;
  if (early > 0) Atomics.wait(neverChanged, 0, 0, early);
  print(source.next().value);
}
print({ type: 'assistant', message: { id: 'last', content: [{ type: 'text', text: 'That is all.' }] } });
print({ type: 'result', subtype: 'success', result: 'That is all.' });
