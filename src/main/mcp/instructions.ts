// What `fanfold_decompose` teaches a coordinator.
import type { Agent } from '../../shared/agents/agent.ts';
import type { Drafting } from '../../shared/planner/drafting.ts';
import { GENERATED_CONTEXT_LIMIT } from '../../shared/planner/tidy-yaml.ts';
import { planningRules, TOKEN_ALLOWANCE } from '../project/planner/request.ts';

export function planningInstructions(
  facts: Pick<Drafting, 'maxTasks' | 'setup' | 'test'>,
  agents: readonly Agent[],
  allowCommands: boolean,
): string {
  const { setup } = facts;
  return `Write a plan for the goal, as a JSON object that fits plan_schema. Do not do the work yourself.

${planningRules(facts, agents)}

# Beside the tasks
- name: a title of two to six words.
- budget: {"max_tokens": N} is required. ${TOKEN_ALLOWANCE} Keep within any limit that the person has given.
- context_limit: ${GENERATED_CONTEXT_LIMIT}, so that a task receives its dependencies' answers whole.
- setup: a clone has no ignored files, such as installed dependencies. ${setup ? `This project seems to install them with \`${setup}\`.` : 'Give the command that installs them, if the tasks need them.'}

# More that a task can have
- schema: a JSON Schema for its answer. Later tasks read that as {{id.value.path}}, and any answer as {{id.text}}.
- verify and retries: a command that must pass afterwards, and how often its failure goes back to the agent. At the top of the plan, they test and mend the merged result of all tasks.
- protect: globs of files, such as tests, that verify sees unchanged.
- review: true has another agent read the patch, and accept it or send it back. best_of: N has N candidates try a hard task. Each multiplies the cost.
- for_each: a list, or a template that yields one, makes one task for each {{item}}. when: a template that skips the task if it is false.
- approval, instead of prompt or run: a question that the person answers before dependents start.

# Who approves
${allowCommands ? 'This server lets any plan start at once.' : 'A plan with commands (run, setup, verify), in-place tasks (isolation: none) or agents of its own waits until the person has approved it. That is usual, and no reason to leave out a check. Any other plan starts at once.'}

# Example
{"name":"Add rate limiting","budget":{"max_tokens":7000000},"context_limit":${GENERATED_CONTEXT_LIMIT},"tasks":[{"id":"limiter","prompt":"…"},{"id":"docs","prompt":"…"},{"id":"read-over","agent":"reviewer","depends_on":["limiter","docs"],"prompt":"…"}]}`;
}
