// A scripted Agent Client Protocol agent: `node acp-agent.mjs [SETTINGS]`, with SETTINGS as JSON.
//
//   can       "resume" or "load": how it continues a session. By default it cannot.
//   replies   {method: {result} or {error}}, in place of its own
//
// A line `SCRIPT <json array>` in the prompt gives the steps of the turn:
//
//   {"say":"text"}        a message chunk. "times": N repeats the text, "slowly" writes it byte by byte
//   {"update":{}}         any session update
//   {"ask":{toolCall}}    asks for permission, and says the outcome. "update" then follows the request at once
//   {"wait":"cancel"}     waits for session/cancel, or with any other word for ever
//   {"exit":N}            exits
//   {"end":{}}            the response, as {result} or {error}. With "last", it has no newline and the agent exits
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const { can, replies = {} } = JSON.parse(process.argv[2] ?? '{}');
const sessionId = 's1';
let onAnswer;
let onCancel;
const cancelled = new Promise((resolve) => (onCancel = resolve));

const write = (data) => new Promise((resolve) => process.stdout.write(data, resolve));
const lineOf = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const updateLine = (update) => lineOf({ method: 'session/update', params: { sessionId, update } });
const sayLine = (text) => updateLine({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

async function play(id, prompt) {
  for (const step of JSON.parse(/^SCRIPT (.*)$/m.exec(prompt)?.[1] ?? '[{"say":"{}"}]')) {
    if (step.slowly) {
      for (const byte of Buffer.from(sayLine(step.say))) {
        await write(Buffer.of(byte));
        if (byte > 127) await sleep(20);
      }
    } else if (step.say) await write(sayLine(step.say.repeat(step.times ?? 1)));
    const update = step.update ? updateLine(step.update) : '';
    if (update && !step.ask) await write(update);
    if (step.ask) {
      const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
        kind,
        optionId: kind,
        name: kind,
      }));
      // With the id of the client's own open request, as OpenCode can.
      const params = { sessionId, toolCall: step.ask, options };
      write(lineOf({ id, method: 'session/request_permission', params }) + update);
      await write(sayLine((await new Promise((resolve) => (onAnswer = resolve))).outcome.optionId));
    }
    if (step.wait) await (step.wait === 'cancel' ? cancelled : sleep(600_000));
    if (step.exit) process.exit(step.exit);
    if (step.last) await write(lineOf({ id, ...step.end }).trim()).then(() => process.exit());
    if (step.end) return step.end;
  }
  return { result: { stopReason: 'end_turn' } };
}

async function reply({ id, method, params }) {
  if (replies[method]) return replies[method];
  if (method === 'initialize') {
    const agentCapabilities = {
      loadSession: Boolean(can),
      sessionCapabilities: can === 'resume' ? { resume: {} } : {},
    };
    return { result: { protocolVersion: 1, agentCapabilities, agentInfo: { name: 'scripted', version: '1.2.3' } } };
  }
  if (method === 'session/new') return { result: { sessionId } };
  if (method === 'session/prompt') return play(id, params.prompt[0].text);
  if (method === 'session/load') await write(sayLine('history'));
  if (method === `session/${can}`) return { result: {} };
  return { error: { code: -32601, message: 'Method not found' } };
}

createInterface(process.stdin).on('line', async (line) => {
  const message = JSON.parse(line);
  if (!message.method) onAnswer(message.result);
  else if (message.method === 'session/cancel') onCancel();
  else write(lineOf({ id: message.id, ...(await reply(message)) }));
});
