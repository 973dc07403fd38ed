// What a host writes to the hook, and how it wants the answer.
import type { HookInput } from './detect.ts';
import { type Fields, fieldsOf } from './fields.ts';
import { linesOf, parseJson } from './json-lines.ts';

const LONGEST_PAYLOAD = 1024 * 1024;

/** A host sends the payload as one line, and a person may spread it over several. Anything else reads as empty. */
export async function readHookInput(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<HookInput> {
  const rest = linesOf(chunks);
  let text = '';
  while (text.length < LONGEST_PAYLOAD) {
    const next = await rest.next().catch(() => undefined);
    if (!next || next.done) break;
    const line = next.value.toString();
    text += line;
    const payload = line.trimEnd().endsWith('}') ? parseJson(text) : undefined;
    if (payload !== undefined) return { payload: fieldsOf(payload), rest };
  }
  return { payload: {}, rest };
}

/** Plain text suits every other event: Claude Code's PreCompact and OpenCode's plugin add it to the summary request. */
export function hookOutput(payload: Fields, context: string): string {
  if (context === '' || payload.hook_event_name !== 'SessionStart') return context;
  return JSON.stringify({ hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: context } });
}
