// What a project's plans, scripts and prompts start from: the `fanfold:` section of its config.

import { type Budget, mergeBudget } from '../spend.ts';
import { count, field, type Report, readFields, type Values } from '../yaml/fields.ts';
import { MAX_CONCURRENCY } from '../yaml/limits.ts';
import type { SourceNode } from '../yaml/source.ts';
import type { Draft } from './draft.ts';
import { BUDGET_KEYS, PLAN_KEYS } from './keys.ts';
import type { Command } from './plan.ts';

export const DEFAULTS_SECTION = 'fanfold';

const { setup, setup_inputs, copy, verify, protect, budget } = PLAN_KEYS;
const concurrency = field(count(1, MAX_CONCURRENCY), 'The most tasks that run at once.');
const DEFAULT_KEYS = { setup, setup_inputs, copy, verify, protect, budget, concurrency };

export type ProjectDefaults = Omit<Values<typeof DEFAULT_KEYS>, 'budget'> & { budget?: Budget };

export function isEmptyCommand(command: Command | undefined): boolean {
  return ([command ?? []].flat()[0] ?? '').trim() === '';
}

export function readDefaults(section: SourceNode | undefined, report: Report): ProjectDefaults {
  if (section && section.value !== null && !section.entries) {
    const fix = 'Put keys such as `verify: npm test` under it.';
    report({ line: section.line, message: `\`${DEFAULTS_SECTION}\` must be a map of keys and values.`, fix });
  }
  const { budget, setup, verify, ...rest } = readFields(section, DEFAULT_KEYS, `\`${DEFAULTS_SECTION}\``, report);
  return {
    ...rest,
    ...(!isEmptyCommand(setup) && { setup }),
    ...(!isEmptyCommand(verify) && { verify }),
    ...(budget !== undefined && {
      budget: readFields(section?.entries?.get('budget'), BUDGET_KEYS, '`budget`', report),
    }),
  };
}

/** A plan's own key wins, and each limit of the budget is a key of its own. An empty command turns a default off. */
export function withDefaults(draft: Draft, { budget, ...defaults }: ProjectDefaults = {}): Draft {
  const settings = { ...defaults, ...draft.settings };
  if (defaults.verify && isEmptyCommand(settings.verify)) delete settings.verify;
  if (isEmptyCommand(settings.setup) && !draft.settings.setup_inputs) delete settings.setup_inputs;
  return { ...draft, settings, budget: budget ? mergeBudget(budget, draft.budget) : draft.budget };
}
