// Prompts as a plan that is in no file. The plan's validator checks it, so the two cannot drift apart.

import { join } from 'node:path';
import { isEmptyCommand } from '../../../shared/plan/defaults.ts';
import type { Plan } from '../../../shared/plan/plan.ts';
import type { PromptOptions } from '../../../shared/plan/prompts.ts';
import { checkPrompt, PROMPT_RETRIES, promptBudget, runNameOf, taskIdOf } from '../../../shared/plan/prompts.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { TaskSpec } from '../../../shared/run/model/spec.ts';
import { mergeBudget } from '../../../shared/spend.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { loadConfig } from '../agents/config.ts';
import type { LoadedPlan } from '../plans/plan-file.ts';
import { loadPlanText } from '../plans/plan-file.ts';
import { invalidPlan } from '../plans/plan-problems.ts';

export interface LoadedPrompts extends Pick<LoadedPlan, 'agents' | 'problems' | 'inherited'> {
  plan: Plan & { tasks: TaskSpec[] };
}

export async function loadPrompts(
  home: string,
  top: string,
  typed: readonly string[],
  options: PromptOptions,
): Promise<LoadedPrompts> {
  const prompts = typed.map((prompt) => checkPrompt(prompt, 'prompt'));
  const { agent, verify, review, bestOf = 1, budget, concurrency, runs_on } = options;
  const ids = new Set<string>();
  for (const prompt of prompts) ids.add(taskIdOf(prompt, (id) => ids.has(id)));
  // The prompts go in afterwards, since nothing in them is a template.
  const tasks = [...ids].map((id) => ({ id, agent, prompt: id, review, best_of: bestOf > 1 ? bestOf : undefined }));
  const { defaults } = await loadConfig(home, top);
  const limits = promptBudget(mergeBudget(defaults.budget ?? {}, budget), prompts.length * bestOf);
  const isRedundant = verify !== undefined && isEmptyCommand(verify) && !defaults.verify;
  const written = { version: 1, budget: limits, concurrency, runs_on, verify: isRedundant ? undefined : verify, tasks };
  const file = join(top, '(prompts)');
  const { plan, agents, problems, inherited } = await loadPlanText(JSON.stringify(written), file, { home, top });
  if (!plan) {
    const own = problems.find((problem) => isError(problem) && problem.file === file);
    throw own ? new FanfoldError('bad_input', { message: own.message, next: own.fix }) : invalidPlan(file, problems);
  }
  const specs = plan.tasks.map(
    (task, index): TaskSpec =>
      task.kind === 'agent' ? { ...task, prompt: prompts[index] ?? '', literal: true } : task,
  );
  const mending = plan.verify && { retries: PROMPT_RETRIES, mender: agent };
  return { plan: { ...plan, ...mending, name: runNameOf(prompts), tasks: specs }, agents, problems, inherited };
}
