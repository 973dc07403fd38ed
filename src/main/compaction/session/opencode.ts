import { type Fields, fieldsOf, recordsIn } from '../../../shared/json.ts';
import { firstText, timeOf } from './fields.ts';
import { argsOf, type Message, type Part } from './message.ts';

/** An item of what OpenCode's `client.session.messages` returns. */
export function opencodeMessage({ info, parts }: Fields): Message | undefined {
  if (!Array.isArray(parts)) return undefined;
  const { role, time } = fieldsOf(info);
  return {
    role: role === 'user' ? 'user' : 'assistant',
    at: timeOf(fieldsOf(time).created),
    parts: recordsIn(parts).flatMap(partsOf),
  };
}

function partsOf(part: Fields): Part[] {
  if (part.type === 'text') return [{ type: 'text' }];
  if (part.type !== 'tool' || typeof part.tool !== 'string') return [];
  const { status, input, output, error } = fieldsOf(part.state);
  const hasEnded = status === 'completed' || status === 'error';
  const outcome = hasEnded ? { output: firstText(output, error) ?? '', failed: status === 'error' } : undefined;
  return [{ type: 'call', name: part.tool, args: argsOf(input), outcome }];
}
