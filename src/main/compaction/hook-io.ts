// What a host writes to the hook, and how it wants the answer.

import type { Fields } from '../../shared/json.ts';
import type { HookInput } from './detect.ts';
import { linesOf, parseObject } from './session/json-lines.ts';

const LONGEST_PAYLOAD = 64 * 1024;

/** A host sends the payload as one line, and a person may spread it over several. Anything else reads as empty. */
export async function readHookInput(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<HookInput> {
  const rest = linesOf(chunks);
  let text = '';
  while (text.length < LONGEST_PAYLOAD) {
    const next = await rest.next().catch(() => undefined);
    if (!next || next.done) break;
    text += next.value.toString();
    const payload = parseObject(text);
    if (payload) return { payload, rest };
  }
  return { payload: {}, rest };
}

/** Plain text suits every other event: Claude Code's PreCompact and OpenCode's plugin add it to the summary request. */
export function hookOutput(payload: Fields, context: string): string {
  if (context === '' || payload.hook_event_name !== 'SessionStart') return context;
  return JSON.stringify({ hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: context } });
}
