// The requests of the composer, the follow-up box and the home view. `ipc.ts` joins them to the others.

import { z } from 'zod';
import { IMAGE_TYPES, MAX_IMAGE_BYTES, MAX_IMAGES } from '../agents/images.ts';
import { MAX_CANDIDATES } from '../plan/checks.ts';
import type { ProjectDefaults } from '../plan/defaults.ts';
import { MAX_PROMPT_LENGTH } from '../plan/prompts.ts';
import type { PlannedCommand } from '../plan/stored.ts';
import type { Inbox } from '../run/views/inbox.ts';
import type { DaySpend } from '../run/views/spending.ts';
import { budget, nothing, runId, taskId } from './arguments.ts';
import { topic } from './pull-requests.ts';

/** Longer than a prompt may be, so that the refusal is the one that says so. */
const text = z.string().max(10 * MAX_PROMPT_LENGTH);
const images = z
  .array(z.strictObject({ type: z.enum(IMAGE_TYPES), data: z.base64().max(Math.ceil(MAX_IMAGE_BYTES / 3) * 4) }))
  .max(MAX_IMAGES);
const asked = z.strictObject({
  prompt: text,
  agent: z.string().max(1000).optional(),
  verify: z.string().max(100_000).optional(),
  bestOf: z.int().min(1).max(MAX_CANDIDATES).optional(),
  budget: budget.optional(),
});

export const promptRequests = {
  'prompt.choices': nothing,
  /** A prompt is being typed, so a run will be started soon. */
  'prompt.prepare': nothing,
  'prompt.files': z.strictObject({ typed: z.string().max(4096) }),
  'prompt.commands': asked,
  'prompt.start': asked.extend({ images, topic: topic.optional() }),
  'prompt.followUp': z.strictObject({ runId, taskId, message: text, images }),
  /** Changes the keys that it names. Null removes one. */
  'prompt.saveDefaults': z.strictObject({ changes: z.record(z.string(), z.json()) }),
  /** Text that has been typed and not sent, by the box that it is in. Empty text forgets it. */
  'prompt.keep': z.strictObject({ box: z.string().max(2000), text }),
  'prompt.kept': nothing,
  'home.read': nothing,
  /** These two take a run of any repository. The first opens its folder. */
  'home.open': z.strictObject({ run: runId }),
  'home.dismiss': z.strictObject({ run: runId }),
};

export interface PromptChoices {
  agents: { name: string; description: string; takesImages: boolean }[];
  defaults: ProjectDefaults;
  /** What the project's files suggest. */
  guessed: { setup?: string; test?: string };
}

export interface Home {
  inbox: Inbox;
  /** When each of the last days began. */
  days: number[];
  spending: DaySpend[];
}

export interface PromptReplies {
  'prompt.choices': PromptChoices;
  'prompt.prepare': undefined;
  'prompt.files': string[];
  'prompt.commands': PlannedCommand[];
  'prompt.start': { runId: string };
  'prompt.followUp': { runId: string };
  'prompt.saveDefaults': undefined;
  'prompt.keep': undefined;
  'prompt.kept': Record<string, string>;
  /** A `Home` as JSON, because the bridge copies objects one field at a time. */
  'home.read': string;
  'home.open': undefined;
  'home.dismiss': undefined;
}
