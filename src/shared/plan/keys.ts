// Every key of a plan. The validator and the editor's hints both come from here.

import { z } from 'zod';
import { FENCE_KEYS } from '../agents/fence.ts';
import { poolName } from '../agents/pools.ts';
import { command, count, dollars, field, flag, globs, map, oneOf, seconds, text, word, words } from '../yaml/fields.ts';
import { MAX_POOL_CONCURRENCY } from '../yaml/limits.ts';
import { candidates, MAX_RETRIES, review } from './checks.ts';
import { loneTemplate, readCondition } from './fan-out.ts';

export const ID_PATTERN = /^[\p{L}\p{N}_-][\p{L}\p{M}\p{N}_-]*$/u;

export const PLAN_KEYS = {
  version: field(
    { schema: z.literal([1, '1']), expects: '1, the only plan format that this Fanfold reads' },
    'The plan format.',
  ),
  name: field(text, 'A title for the plan and its runs.'),
  args: field(map, 'Default values for {{args.name}} templates.'),
  budget: field(map, 'Limits on what a run may spend.'),
  concurrency: field(count(1, MAX_POOL_CONCURRENCY), 'The most tasks that run at once.'),
  runs_on: field(poolName, 'The pool of other machines that runs the tasks.'),
  on_rate_limit: field(oneOf('wait', 'fail'), 'What a task does when its agent meets a rate limit.'),
  base: field(word, 'A git ref to start from, instead of the working tree.'),
  setup: field(command, 'Prepares each clone. What it writes is in no patch.'),
  setup_inputs: field(globs, 'The files that `setup` depends on, besides manifests and lock files.'),
  copy: field(globs, 'Ignored files to bring into each clone.'),
  verify: field(command, 'A command that must pass on the merged result of the whole run.'),
  retries: field(count(0, MAX_RETRIES), 'How often the coder may try to mend a merged result that fails `verify`.'),
  protect: field(globs, 'Paths that no task can change in order to pass a `verify`.'),
  ...FENCE_KEYS,
  context_limit: field(count(0), 'How many characters of each dependency’s text go into a prompt.'),
  agents: field(map, 'Agents for this plan, over those of the config files.'),
  tasks: field({ schema: z.array(z.unknown()), expects: 'a list of tasks, each starting with "- id:"' }, 'The tasks.'),
  layout: field(map, 'The editor’s node positions, by task id.'),
};

export const BUDGET_KEYS = {
  max_tokens: field(count(0), 'The most input and output tokens, cached ones included.'),
  max_usd: field(dollars, 'The most dollars.'),
};

export const TASK_KEYS = {
  id: field(text, 'A unique name of letters, digits, - and _.'),
  role: field(text, 'A short title, shown and told to the agent.'),
  agent: field(text, 'The agent that does the task.'),
  depends_on: field(words, 'Tasks whose text and code this one receives.'),
  continue: field(text, 'A task whose session this one resumes. Implies a dependency.'),
  for_each: field(
    {
      schema: z.union([z.array(z.unknown()), z.string().refine((typed) => loneTemplate(typed) !== undefined)]),
      expects: 'a list, or one template that gives a list, such as "{{scout.value.files}}"',
    },
    'Makes one task for each {{item}} of a list.',
  ),
  when: field(
    {
      schema: text.schema.refine((typed) => readCondition(typed) !== undefined),
      expects: 'a template, alone or with `== value` or `!= value` after it',
    },
    'The task is skipped if this is false. Its dependents still run.',
  ),
  prompt: field(text, 'What the agent is asked to do.'),
  run: field(command, 'A command. It costs no tokens, and its output is its text.'),
  approval: field(text, 'A question that a person approves or rejects before dependents start.'),
  schema: field(map, 'A JSON Schema that the answer must fit.'),
  verify: field(command, 'A command that must pass afterwards. What it writes is in no patch.'),
  retries: field(count(0, MAX_RETRIES), 'How often a failed `verify` goes back to the agent.'),
  protect: field(globs, 'Paths that `verify` sees as the task received them.'),
  review: field(review, 'Another agent reads the patch, and accepts it or sends its reasons back.'),
  best_of: field(candidates, 'How many candidates try the task side by side, or the agent of each.'),
  judge: field(text, 'Who picks among the candidates: an agent, `me` or `smallest`.'),
  isolation: field(oneOf('worktree', 'none'), 'Its own clone, or in place in your folder.'),
  runs_on: field(poolName, 'The pool that runs it, or `local` for this machine.'),
  required: field(flag, 'Whether its failure fails the run and skips its dependents.'),
  reserve_tokens: field(count(0), 'Held from the budget before it starts.'),
  timeout_s: field(seconds, 'The time limit for one attempt, in seconds.'),
};

const AGENT_TASK_KEYS = [
  'agent',
  'schema',
  'continue',
  'reserve_tokens',
  'retries',
  'review',
  'best_of',
  'judge',
] as const;

/** The keys that a task of each kind cannot have, besides another kind's body. */
export const KEYS_NOT_FOR = {
  agent: [],
  command: AGENT_TASK_KEYS,
  approval: [...AGENT_TASK_KEYS, 'verify', 'protect', 'isolation', 'runs_on', 'required', 'timeout_s'],
} as const;

/** The key that makes a task of each kind. */
export const BODY_KEYS = { agent: 'prompt', command: 'run', approval: 'approval' } as const;

/** The texts and commands in which templates expand. `for_each` may be a template too. */
export const TEMPLATE_KEYS = ['prompt', 'run', 'approval', 'verify', 'when'] as const;

export const POSITION = { schema: z.tuple([z.number(), z.number()]), expects: 'a position, such as [0, 120]' };
