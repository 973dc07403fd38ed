// Writes a new plan as a person would: prompts as blocks, short lists on one line, air between tasks.
import { Document, isMap, isScalar, isSeq, visit } from 'yaml';
import type { JsonObject } from '../json.ts';
import { newPlan } from '../plan/edit/edits.ts';
import { readSource } from '../yaml/source.ts';

const WIDTH = 100;
const LONGEST_PLAIN = 80;

/** How much of each dependency's answer a generated plan passes on. The default would cut a design short. */
export const GENERATED_CONTEXT_LIMIT = 20_000;
/** How often a generated plan sends a failed `verify` back. */
export const GENERATED_RETRIES = 2;

const REMARKS = new Map([
  ['max_tokens', 'cached tokens count too, and a real task reads millions'],
  ['setup', 'prepares each clone; what it writes is in no patch'],
]);

/** 3000000 as "3M", and any count that this would round as it is. */
export function spellCount(count: number): string | number {
  if (count >= 1e6 && count % 1e5 === 0) return `${count / 1e6}M`;
  return count >= 1000 && count % 1000 === 0 ? `${count / 1000}k` : count;
}

/** `heading` becomes a comment at the top. */
export function tidyYaml(plan: JsonObject, heading: string): string {
  const document = new Document(plan, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      const name = isScalar(key) ? String(key.value) : '';
      if (isScalar(value) && typeof value.value === 'string') {
        // Folding several lines would double every blank line, and pull a list apart.
        if (value.value.includes('\n')) value.type = 'BLOCK_LITERAL';
        else if (value.value.length > LONGEST_PLAIN) value.type = 'BLOCK_FOLDED';
      }
      if (isSeq(value) && (name === 'depends_on' || name === 'required')) value.flow = true;
      if (isMap(value) && value.items.length === 1 && value.get('type') === 'string') value.flow = true;
      if (isScalar(key) && name === 'tasks') key.spaceBefore = true;
      if (isSeq(value) && name === 'tasks') {
        for (const task of value.items.slice(1)) if (isMap(task)) task.spaceBefore = true;
      }
      if (isScalar(value) && REMARKS.has(name)) value.comment = ` ${REMARKS.get(name)}`;
    },
  });
  const tidy = document.toString({ lineWidth: WIDTH, flowCollectionPadding: false });
  // Folding has corner cases, and a prompt or a command must arrive exactly as it was shown.
  const isExact = JSON.stringify(readSource(tidy).root?.value) === JSON.stringify(plan);
  return `${asComment(heading)}\n${isExact ? tidy : newPlan(plan).text}`;
}

function asComment(text: string): string {
  const wrap = new RegExp(`\\S.{0,${WIDTH - 3}}(?=\\s|$)|\\S+`, 'gu');
  return text
    .split(/\r\n?|[\n\u0085\u2028\u2029]/)
    .flatMap((line) => line.replace(/[\p{Cc}\p{Cs}\uFEFF\u202a-\u202e\u2066-\u2069]/gu, ' ').match(wrap) ?? [''])
    .map((line) => `# ${line}`.trimEnd())
    .join('\n');
}
