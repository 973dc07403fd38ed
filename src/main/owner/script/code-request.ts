import { z } from 'zod';
import { FanfoldError } from '../../../shared/problem.ts';
import { abbreviate } from '../../../shared/text.ts';
import { parseCount } from '../../../shared/yaml/count.ts';
import { schemaProblem } from '../../project/plans/answer-schema.ts';

const MAX_LABEL_LENGTH = 100;

/** Scripts often label a call with their input, so any text is taken and made one short line. */
const Label = z.union([z.string(), z.number()]).transform((given) => {
  const line = String(given).replace(/[\s\p{Cc}]+/gu, ' ');
  return abbreviate(line.trim(), MAX_LABEL_LENGTH) || undefined;
});

const CodeRequest = z.object({
  prompt: z.string().min(1),
  phase: z.string().optional(),
  branch: z.string(),
  options: z.strictObject({
    agent: z.string().optional(),
    label: Label.optional(),
    workspace: z.string().optional(),
    isolation: z.enum(['worktree', 'none']).default('none'),
    schema: z
      .record(z.string(), z.json())
      .check((context) => {
        const message = schemaProblem(context.value);
        if (message) context.issues.push({ code: 'custom', message, input: context.value });
      })
      .optional(),
    continue_id: z
      .string('must be a session_id; an agent with no sessions gives null')
      .regex(/^\w[\w.:-]*$/, 'must be a session_id')
      .optional(),
    reserve_tokens: z.preprocess((value) => parseCount(value) ?? value, z.int().nonnegative()).optional(),
    timeout: z.number().positive().optional(),
    required: z.boolean().default(true),
    after: z.array(z.string('must be a receipt')),
  }),
});

export type CheckedCode = z.output<typeof CodeRequest>;

export function checkCodeRequest(request: unknown): CheckedCode {
  const parsed = CodeRequest.safeParse(request);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new FanfoldError('script', {
    message: `wf.code was called wrongly. ${faults.join('; ')}.`,
    next: `Its options are ${Object.keys(CodeRequest.shape.options.shape).join(', ')}.`,
  });
}
