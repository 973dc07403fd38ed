// The JSON Schema in resources/, from the same keys that the validator reads.
import { z } from 'zod';
import { AGENT_KEYS, PRICE_KEYS } from '../agents/layer.ts';
import { type Field, word } from '../yaml/fields.ts';
import { MAX_TASKS } from '../yaml/limits.ts';
import { BODY_KEYS, BUDGET_KEYS, PLAN_KEYS, POSITION, TASK_KEYS } from './keys.ts';

const EXTENSION_KEYS = { patternProperties: { '^x-': {} } };

/** `inner` gives the shape of the keys that the validator reads in a second step. */
function mapOf<Key extends string>(
  keys: Record<Key, Field>,
  required: NoInfer<Key>[],
  inner: Partial<Record<NoInfer<Key>, z.ZodType>> = {},
): z.ZodType {
  const shape = (Object.keys(keys) as Key[]).map((key) => {
    const { schema } = keys[key];
    const described = inner[key]?.describe(schema.description ?? '') ?? schema;
    return [key, required.includes(key) ? described : described.optional()];
  });
  return z.strictObject(Object.fromEntries(shape)).meta(EXTENSION_KEYS);
}

export function planJsonSchema(): object {
  const agent = mapOf(AGENT_KEYS, [], {
    env: z.record(z.string(), word.schema),
    price: mapOf(PRICE_KEYS, ['input', 'output']),
  });
  const task = mapOf(TASK_KEYS, ['id']).meta({ oneOf: Object.values(BODY_KEYS).map((key) => ({ required: [key] })) });
  const plan = mapOf(PLAN_KEYS, ['tasks'], {
    budget: mapOf(BUDGET_KEYS, []),
    agents: z.record(z.string(), agent),
    tasks: z.array(task).min(1).max(MAX_TASKS),
    layout: z.record(z.string(), POSITION.schema),
  });
  // Draft 7 is the one that every editor understands.
  return z.toJSONSchema(plan.meta({ title: 'Fanfold plan' }), { io: 'input', target: 'draft-7' });
}
