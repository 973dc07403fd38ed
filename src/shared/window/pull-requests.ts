// The requests about issues and pull requests. `ipc.ts` joins them to the others.

import { z } from 'zod';
import type { Published, TopicText } from '../pull.ts';
import type { Pull } from '../run/model/pull.ts';
import { budget, runId } from './arguments.ts';

const name = z.string().max(1000).optional();
const named = z.strictObject({ runId, branch: name, base: name });

export const topic = z.strictObject({ kind: z.enum(['issue', 'pull']), number: z.int().min(1) });

export const pullRequests = {
  /** These two read only this machine. The first is for a run whose thread may have a pull request. */
  'pull.ofThread': z.strictObject({ runId }),
  'pull.isWatched': z.strictObject({ runId }),
  'pull.check': named,
  'pull.publish': named.extend({
    draft: z.boolean(),
    force: z.boolean(),
    allowed: z.strictObject({
      commits: z.array(z.strictObject({ id: z.string(), subject: z.string() })),
      files: z.array(z.string()),
    }),
  }),
  'pull.look': z.strictObject({ runId }),
  'pull.tend': z.strictObject({ runId, isWatching: z.boolean(), budget: budget.optional() }),
  'pull.stop': z.strictObject({ runId }),
  /** Reads what `prompt.start` is then to start from. */
  'pull.topic': topic,
};

export interface HeldPull {
  holderId: string;
  pull: Pull;
  isWatched: boolean;
}

export interface PullReplies {
  'pull.ofThread': HeldPull | undefined;
  'pull.isWatched': boolean;
  'pull.check': Published;
  'pull.publish': Published;
  'pull.look': undefined;
  'pull.tend': undefined;
  'pull.stop': undefined;
  'pull.topic': TopicText;
}
