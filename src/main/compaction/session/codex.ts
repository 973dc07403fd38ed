import { type Fields, fieldsOf, isRecord } from '../../../shared/json.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import { firstText, timeOf } from './fields.ts';
import { argsOf, type Message, type Part, textOfContent } from './message.ts';

/**
 * A line of a Codex transcript. Only completed items count: `response_item` lines repeat them, and
 * show a call that the model made from JavaScript only as that script's text.
 */
export function codexMessage({ type, payload, timestamp }: Fields): Message | undefined {
  const event = fieldsOf(payload);
  if (type !== 'event_msg' || event.type !== 'item_completed') return undefined;
  const item = fieldsOf(event.item);
  const part = partOf(item);
  return part && { role: item.type === 'UserMessage' ? 'user' : 'assistant', at: timeOf(timestamp), parts: [part] };
}

function partOf(item: Fields): Part | undefined {
  const failed = item.status === 'failed';
  switch (item.type) {
    case 'UserMessage':
    case 'AgentMessage':
      return { type: 'text' };
    case 'McpToolCall': {
      if (typeof item.tool !== 'string') return undefined;
      const { structuredContent, content, isError } = fieldsOf(item.result);
      const text = firstText(textOfContent(content), fieldsOf(item.error).message, item.error) ?? '';
      // It was parsed without recursion, but may be nested too deeply to write.
      const output = (isRecord(structuredContent) && ignoringErrors(() => JSON.stringify(structuredContent))) || text;
      const outcome = { output, failed: failed || isError === true };
      return { type: 'call', name: item.tool, args: argsOf(item.arguments), outcome };
    }
    case 'CommandExecution':
      return {
        type: 'call',
        name: 'shell',
        args: {},
        outcome: { output: firstText(item.aggregated_output) ?? '', failed },
      };
    case 'FileChange':
      return { type: 'call', name: 'apply_patch', args: {}, outcome: { output: firstText(item.stderr) ?? '', failed } };
    default:
      return undefined;
  }
}
