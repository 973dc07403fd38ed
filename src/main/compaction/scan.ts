// What a session's tool calls show. This catches planning that has not reached the journal yet.
import type { Confidence } from '../../shared/compaction.ts';
import { plural } from '../../shared/format.ts';
import { type Fields, isRecord } from '../../shared/json.ts';
import { abbreviate } from '../../shared/text.ts';
import { highest } from './confidence.ts';
import { type Facts, keepLatest, noFacts, noteCall, noteOtherFailure, noteOutcome } from './facts.ts';
import type { Message, Outcome } from './session/message.ts';
import { listedTool, TOOL_CLASSES, type ToolName } from './tools.ts';

const MOST_CALLS = 100;
const MOST_AWAITED = 200;
const LONGEST_VALUE = 2000;
const MOST_VALUES = 100;

interface ToolCall {
  toolName: ToolName;
  args: Fields;
  /** Null while the call has no result. */
  output: string | null;
}

/** The field names are public. */
export interface Scan {
  messageCount: number;
  /** The latest calls of listed tools, with long values cut. */
  toolCalls: ToolCall[];
  swarmDetected: boolean;
  reasons: string[];
}

export interface Findings {
  scan: Scan;
  /** Texts by their author, and calls of any tool. */
  parts: { user: number; assistant: number; tool: number };
  /** How often each listed tool was called. Like `facts`, it covers the calls that `toolCalls` has dropped. */
  counts: Map<ToolName, number>;
  strongest: Confidence;
  facts: Facts;
}

/** Messages older than `since` are left out. One with no time stays in. */
export async function scanSession(
  messages: AsyncIterable<Message> | Iterable<Message>,
  since = -Infinity,
): Promise<Findings> {
  const parts = { user: 0, assistant: 0, tool: 0 };
  const counts = new Map<ToolName, number>();
  const facts = noFacts();
  const toolCalls: ToolCall[] = [];
  const awaited = new Map<string, (outcome: Outcome) => void>();
  let messageCount = 0;

  /** Returns what takes the call's outcome. */
  function begin(name: string, args: Fields): (outcome: Outcome) => void {
    parts.tool++;
    const toolName = listedTool(name);
    // What failed before the coordinating began is no part of it.
    if (!toolName) return (outcome) => outcome.failed && counts.size > 0 && noteOtherFailure(facts, name, outcome);
    counts.set(toolName, (counts.get(toolName) ?? 0) + 1);
    const call: ToolCall = { toolName, args: shorten(args), output: null };
    if (toolCalls.push(call) > MOST_CALLS) toolCalls.shift();
    noteCall(facts, toolName, args);
    return (outcome) => {
      call.output = abbreviate(outcome.output, LONGEST_VALUE);
      noteOutcome(facts, toolName, call.args, outcome);
    };
  }

  for await (const message of messages) {
    if (message.at !== undefined && message.at < since) continue;
    messageCount++;
    for (const part of message.parts) {
      if (part.type === 'text') parts[message.role]++;
      else if (part.type === 'result') {
        awaited.get(part.id)?.(part.outcome);
        awaited.delete(part.id);
      } else {
        const end = begin(part.name, part.args);
        if (part.outcome) end(part.outcome);
        else if (part.id) keepLatest(awaited, part.id, end, MOST_AWAITED);
      }
    }
  }

  const reasons = [...counts].map(
    ([tool, count]) =>
      `The chat called ${tool} (${TOOL_CLASSES[tool]}) ${count === 1 ? 'once' : plural(count, 'time')}.`,
  );
  const strongest = highest([...counts.keys()].map((tool) => TOOL_CLASSES[tool]));
  const scan = { messageCount, toolCalls, swarmDetected: counts.size > 0, reasons };
  return { scan, parts, counts, strongest, facts };
}

/** A copy of bounded size and depth. Plain values come first, since ids are among them. */
function shorten(args: Fields): Fields {
  let left = MOST_VALUES;
  function copy(value: unknown): unknown {
    if (left-- <= 0) return '…';
    if (typeof value === 'string') return abbreviate(value, LONGEST_VALUE);
    if (Array.isArray(value)) return value.slice(0, left + 1).map(copy);
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).sort(
      ([, a], [, b]) => Number(typeof a === 'object') - Number(typeof b === 'object'),
    );
    return Object.fromEntries(entries.slice(0, left + 1).map(([key, child]) => [key, copy(child)]));
  }
  return copy(args) as Fields;
}
