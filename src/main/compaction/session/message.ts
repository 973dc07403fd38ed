// Reads a line of each host's transcript into one shape.

import { type Fields, fieldsOf, isRecord, recordsIn } from '../../../shared/json.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import { firstText, timeOf } from './fields.ts';
import { parseObject } from './json-lines.ts';

export interface Message {
  role: 'user' | 'assistant';
  at?: number;
  parts: Part[];
}

/** A host that stores a call and its outcome apart gives a `result` part, which `id` ties to the call. */
export type Part =
  | { type: 'text' }
  | { type: 'call'; id?: string; name: string; args: Fields; outcome?: Outcome }
  | { type: 'result'; id: string; outcome: Outcome };

export interface Outcome {
  output: string;
  failed: boolean;
}

/** The text of a tool's result: a string, or a list of blocks. */
function textOfContent(content: unknown): string {
  if (typeof content === 'string') return content;
  return recordsIn(content)
    .flatMap(({ text }) => firstText(text) ?? [])
    .join('\n');
}

/** A call's arguments: an object, or one as JSON text. */
function argsOf(value: unknown): Fields {
  return fieldsOf(typeof value === 'string' ? parseObject(value) : value);
}

/** A line of a Claude Code transcript. Lines of other types repeat these messages, so they do not count. */
export function claudeMessage({ type, message, timestamp }: Fields): Message | undefined {
  if (type !== 'user' && type !== 'assistant') return undefined;
  const { content } = fieldsOf(message);
  const parts: Part[] = typeof content === 'string' ? [{ type: 'text' }] : recordsIn(content).flatMap(claudeParts);
  return { role: type, at: timeOf(timestamp), parts };
}

function claudeParts(block: Fields): Part[] {
  if (block.type === 'text') return [{ type: 'text' }];
  if (block.type === 'tool_use' && typeof block.name === 'string') {
    return [{ type: 'call', id: firstText(block.id), name: block.name, args: argsOf(block.input) }];
  }
  if (block.type !== 'tool_result' || typeof block.tool_use_id !== 'string') return [];
  const outcome = { output: textOfContent(block.content), failed: block.is_error === true };
  return [{ type: 'result', id: block.tool_use_id, outcome }];
}

/**
 * A line of a Codex transcript. Only completed items count: `response_item` lines repeat them, and
 * show a call that the model made from JavaScript only as that script's text.
 */
export function codexMessage({ type, payload, timestamp }: Fields): Message | undefined {
  const event = fieldsOf(payload);
  if (type !== 'event_msg' || event.type !== 'item_completed') return undefined;
  const item = fieldsOf(event.item);
  const part = codexPart(item);
  return part && { role: item.type === 'UserMessage' ? 'user' : 'assistant', at: timeOf(timestamp), parts: [part] };
}

function codexPart(item: Fields): Part | undefined {
  const failed = item.status === 'failed';
  const outcomeOf = (output: unknown): Outcome => ({ output: firstText(output) ?? '', failed });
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
      return { type: 'call', name: 'shell', args: {}, outcome: outcomeOf(item.aggregated_output) };
    case 'FileChange':
      return { type: 'call', name: 'apply_patch', args: {}, outcome: outcomeOf(item.stderr) };
    default:
      return undefined;
  }
}

/** An item of what OpenCode's `client.session.messages` returns. */
export function opencodeMessage({ info, parts }: Fields): Message | undefined {
  if (!Array.isArray(parts)) return undefined;
  const { role, time } = fieldsOf(info);
  return {
    role: role === 'user' ? 'user' : 'assistant',
    at: timeOf(fieldsOf(time).created),
    parts: recordsIn(parts).flatMap(opencodeParts),
  };
}

function opencodeParts(part: Fields): Part[] {
  if (part.type === 'text') return [{ type: 'text' }];
  if (part.type !== 'tool' || typeof part.tool !== 'string') return [];
  const { status, input, output, error } = fieldsOf(part.state);
  const hasEnded = status === 'completed' || status === 'error';
  const outcome = hasEnded ? { output: firstText(output, error) ?? '', failed: status === 'error' } : undefined;
  return [{ type: 'call', name: part.tool, args: argsOf(input), outcome }];
}
