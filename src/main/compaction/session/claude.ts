import { type Fields, fieldsOf, recordsIn } from '../../../shared/json.ts';
import { firstText, timeOf } from './fields.ts';
import { argsOf, type Message, type Part, textOfContent } from './message.ts';

/** A line of a Claude Code transcript. Lines of other types repeat these messages, so they do not count. */
export function claudeMessage({ type, message, timestamp }: Fields): Message | undefined {
  if (type !== 'user' && type !== 'assistant') return undefined;
  const { content } = fieldsOf(message);
  const parts: Part[] = typeof content === 'string' ? [{ type: 'text' }] : recordsIn(content).flatMap(partsOf);
  return { role: type, at: timeOf(timestamp), parts };
}

function partsOf(block: Fields): Part[] {
  if (block.type === 'text') return [{ type: 'text' }];
  if (block.type === 'tool_use' && typeof block.name === 'string') {
    return [{ type: 'call', id: firstText(block.id), name: block.name, args: argsOf(block.input) }];
  }
  if (block.type !== 'tool_result' || typeof block.tool_use_id !== 'string') return [];
  const outcome = { output: textOfContent(block.content), failed: block.is_error === true };
  return [{ type: 'result', id: block.tool_use_id, outcome }];
}
