// The kinds of argument that several of the window's requests take.
import { z } from 'zod';

export const nothing = z.strictObject({});
export const path = z
  .string()
  .min(1)
  .max(4096)
  .refine((text) => !text.includes('\0'), 'A path cannot hold a NUL character');
// These two become parts of file names.
export const runId = z.string().regex(/^[\w-]{1,64}$/);
export const leafId = z.string().regex(/^[0-9a-f]{1,128}$/);
export const taskId = z.string().min(1).max(1000);
export const offset = z.int().nonnegative();
export const budget = z.strictObject({
  max_tokens: z.int().positive().optional(),
  max_usd: z.number().positive().optional(),
});
