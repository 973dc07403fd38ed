// Turns the `session/update` notifications of one turn into transcript entries.
import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../../shared/agents/agent.ts';
import { type Fields, fieldsOf, textOf } from '../../../shared/json.ts';
import type { ParserContext, ParserEvent } from '../common/adapter.ts';
import { AnswerBuffer } from '../common/bounded-text.ts';
import { contentText } from '../common/entries.ts';
import { readOnlyWarning } from './permissions.ts';
import { planEntry, resultEntry, type Tool, titleOf, toolEntry, UNKNOWN_TOOL, updated } from './tools.ts';
import type { AcpUsage } from './usage.ts';

/** A message or a thought, of which more chunks may come. */
interface TextBlock {
  kind: 'message' | 'thinking';
  id: string;
  /** The agent's own id for it, if it gives one. */
  messageId: unknown;
  text: AnswerBuffer;
}

export class TurnUpdates {
  /** The latest message, which at the end is the answer. */
  said = new AnswerBuffer();
  readonly #agent: Agent;
  readonly #context: ParserContext;
  readonly #usage: AcpUsage;
  readonly #running = new Map<string, { tool: Tool; shown?: ParserEvent }>();
  readonly #finished = new Set<string>();
  #block: TextBlock | undefined;
  #count = 0;

  constructor(agent: Agent, context: ParserContext, usage: AcpUsage) {
    this.#agent = agent;
    this.#context = context;
    this.#usage = usage;
  }

  toolOf(id: string): Tool {
    return this.#running.get(id)?.tool ?? UNKNOWN_TOOL;
  }

  take(update: Fields): ParserEvent[] {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.#chunk('message', update);
      case 'agent_thought_chunk':
        return this.#chunk('thinking', update);
      case 'tool_call':
        // An id may be used again once its call is over.
        this.#finished.delete(textOf(update.toolCallId));
        return this.tool(update);
      case 'tool_call_update':
        return this.tool(update);
      case 'plan': {
        const id = this.#newId();
        return [planEntry(id, update.entries), { kind: 'tool_result', id, ok: true, text: '' }];
      }
      case 'notice': {
        const text = [update.title, update.description].map(textOf).filter(Boolean).join('\n');
        return [{ kind: 'notice', level: update.severity === 'info' ? 'info' : 'warning', text }];
      }
      default:
        return [];
    }
  }

  tool(update: Fields): ParserEvent[] {
    const key = textOf(update.toolCallId);
    if (this.#finished.has(key)) return [];
    const { root, idPrefix } = this.#context;
    const id = idPrefix + key;
    const before = this.#running.get(key);
    const tool = updated(before?.tool ?? UNKNOWN_TOOL, update);
    const entry = toolEntry(id, tool, root);
    const events = before ? [] : this.endBlock();
    if (!before) this.#usage.noteOutput(0);
    // The model is still writing the arguments, and a log would keep the bare name.
    const isBare = update.status === 'pending' && titleOf(tool, root) === tool.name;
    if (!isBare && !isDeepStrictEqual(entry, before?.shown)) events.push(entry);
    this.#running.set(key, { tool, shown: isBare ? before?.shown : entry });
    if (update.status !== 'completed' && update.status !== 'failed') return events;

    this.#running.delete(key);
    this.#finished.add(key);
    this.#usage.noteToolCall(JSON.stringify(tool.input).length, tool.output.length);
    const message = update.status === 'completed' && readOnlyWarning(tool, this.#agent, root);
    return [...events, resultEntry(id, tool, update), ...(message ? [{ kind: 'warning', message } as const] : [])];
  }

  /** Ends the current text block, and returns its full text. */
  endBlock(): ParserEvent[] {
    if (!this.#block) return [];
    const { kind, id, text } = this.#block;
    this.#block = undefined;
    return [kind === 'message' ? { kind, id, text: text.toString() } : { kind, text: text.toString() }];
  }

  #chunk(kind: TextBlock['kind'], { content, messageId }: Fields): ParserEvent[] {
    const text = fieldsOf(content).type === 'text' ? textOf(fieldsOf(content).text) : contentText([content]);
    const isSameBlock = this.#block?.kind === kind && this.#block.messageId === messageId;
    // White space between two tool calls must not take the answer's place.
    if (!isSameBlock && text.trim() === '') return [];
    const events = isSameBlock ? [] : this.endBlock();
    this.#block ??= { kind, id: this.#newId(), messageId, text: new AnswerBuffer() };
    this.#block.text.add(text);
    this.#usage.noteOutput(text.length);
    if (kind === 'thinking') return events;
    this.said = this.#block.text;
    return [...events, { kind, id: this.#block.id, text, partial: true }];
  }

  #newId(): string {
    return `${this.#context.idPrefix}#${++this.#count}`;
  }
}
