// What the planner is asked, and the shape of its answer.
import type { Agent } from '../../../shared/agents/agent.ts';
import { isReadOnly } from '../../../shared/agents/describe.ts';
import { HARNESSES } from '../../../shared/agents/harnesses.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { closedObject } from '../../../shared/planner/closed-object.ts';
import type { Drafting } from '../../../shared/planner/drafting.ts';

const text = (description: string): JsonObject => ({ type: 'string', description });
const textOrNull = (description: string): JsonObject => ({ type: ['string', 'null'], description });

export const TASK_FIELDS: JsonObject = {
  id: text('Unique and short: lower-case letters, digits and hyphens.'),
  role: textOrNull('A title of a few words.'),
  agent: textOrNull('One of the listed agents. Null for a command.'),
  depends_on: { type: 'array', items: { type: 'string' }, description: 'Ids of other tasks.' },
  prompt: textOrNull('Everything that the agent is told. Null for a command.'),
  run: textOrNull('A shell command. Null for an agent task.'),
  approval: textOrNull('A question for the person, in place of a prompt or a command.'),
  for_each: { type: ['array', 'null'], items: { type: 'string' }, description: 'One task for each {{item}}.' },
  when: textOrNull('A template, optionally with == or != and a value. The task is skipped if it is false.'),
  verify: textOrNull('A shell command that must pass on the result.'),
  review: { type: ['boolean', 'null'], description: 'Whether another agent must accept the patch.' },
  best_of: { type: ['integer', 'null'], description: 'How many candidates try the task.' },
};

export const ANSWER_SCHEMA = closedObject({
  name: text('A title of two to six words.'),
  notes: textOrNull('Assumptions and risks that the person should know before running it.'),
  setup: textOrNull('A shell command that installs dependencies in a fresh clone.'),
  max_tokens: { type: 'integer', description: 'The token budget of the whole plan.' },
  tasks: { type: 'array', items: closedObject(TASK_FIELDS) },
});

const LIST = { type: 'array', contains: { type: 'object', required: ['id'], properties: { id: { type: 'string' } } } };

/** Any answer with one usable task can be repaired for nothing, where asking again would be paid for. */
export const USABLE_ANSWER: JsonObject = {
  anyOf: [
    { type: 'object', required: ['tasks'], properties: { tasks: LIST } },
    { type: 'object', required: ['agents'], properties: { agents: LIST } },
    LIST,
  ],
};

export function describeAbility(agent: Agent): string {
  if (isReadOnly(agent)) return 'read-only: for designing, investigating and reviewing. It cannot change files';
  const info = HARNESSES[agent.harness];
  const limit = info.isOffline?.(agent) ? ', with no network: it cannot install packages or open ports' : '';
  return info.describeAbility?.(agent) ?? `edits files and runs commands${limit}`;
}

export const TOKEN_ALLOWANCE =
  'Cached input counts, so allow about 1,000,000 for a task that only reads, 3,000,000 for an ordinary change and 6,000,000 for a large one. Commands cost nothing. Running out stops the agents in the middle of their work.';

/** What any writer of a plan has to know: the planner, or a coordinator. */
export function planningRules(
  { maxTasks, test }: Pick<Drafting, 'maxTasks' | 'test'>,
  agents: readonly Agent[],
): string {
  return `# How a plan runs
- A plan is a graph of tasks. A task is either a \`prompt\` for an agent or a shell command to \`run\`.
- Each task runs in its own clone, which starts from the merged changes of the tasks in its \`depends_on\`. It also receives their final answers. It sees nothing else: not the goal, not this conversation, not the other tasks.
- A task starts as soon as its dependencies have finished, so tasks that do not depend on each other run at the same time.
- When a task fails, those that depend on it are skipped. A task that has to ask the person holds them up too, so settle in its prompt what you can.

# The agents
${agents.map((agent) => `- ${agent.name}: ${describeAbility(agent)}.`).join('\n')}
No others exist. Prefer coder for changes and reviewer for reading.

# A good plan
1. Has as few tasks as the goal needs, and at most ${maxTasks}, commands included. Every agent pays to learn the repository again, so split only where the parts can run side by side or are too much for one sitting. A small goal is one task and a check.
2. Gives tasks that run at the same time separate files, or their changes will conflict. A file that several need (a manifest, a lock file, an index, shared types, a changelog) belongs to one task, which the others depend on or which comes after them.
3. Settles shared names and signatures before the work divides: in the prompts, if you can decide them now, or else in a first task.
4. Has a dependency only where a task needs the other's code or answer, and has no cycle.
5. Has prompts that stand alone. Each says what the whole change is for, what this task must do, which files it owns and which it must leave alone, the existing code to follow, how to test its work, and what to report to the tasks after it. Code and its tests belong in one task. Write paths relative to the working folder, and use short paragraphs.
6. Ends, if it changes code, with a command task that depends on all the changes and checks them together. ${test ? `The project's tests seem to run with \`${test}\`.` : 'Find out how the project runs its tests, and leave the check out if it has none.'} A command must end by itself, and must not deploy, publish, push or touch anything outside its clone.`;
}

export function plannerPrompt({ goal, maxTasks, setup, test }: Drafting, agents: readonly Agent[]): string {
  return `You are planning work for a team of coding agents on the repository in your working folder. Read it, then answer with a plan. Do not do the work, and change no files. A person will read and edit your plan before any of it runs.

<goal>
${goal}
</goal>

# First, read
Look at the layout, the README and any instructions for contributors, then the code and tests that the goal touches. Stop once you can name the files that each task will change. Do not guess a path or a command that you could look up.

${planningRules({ maxTasks, test }, agents)}

# What else a task can have
Each is null unless the task needs it.
- verify: a command that must pass on the task's result, such as the tests of its own files. A failure goes back to the agent, twice at most. Give one to each task that changes code and can be tested without the tasks that run beside it.
- for_each: a list of short texts, such as folders. The task runs once for each, with that text in place of {{item}} in its prompt, run and verify. Prefer it to many tasks that differ in one name. It counts as one task, and its dependents wait for every item.
- review: true has another agent read the patch, and accept it or send it back. It is for changes that tests cannot vouch for, and costs about half as much again.
- best_of: 2 or 3 has that many agents try the task, and a judge picks among those that pass verify. It multiplies the cost, so keep it for a hard bug.
- when: skips the task unless it holds, as in \`{{probe.text}} == yes\`, where probe is a dependency that is told to answer yes or no alone. Its dependents still run.
- approval, in place of prompt and run: a question that the person answers before its dependents start. Use it only before costly work that rests on a choice of theirs. It passes on code but no text, so a task that needs an earlier answer depends on that task too.

# The other fields
- setup: ${setup ? `null. Each clone is already prepared with \`${setup}\`, so add no task that installs dependencies.` : 'a clone has no ignored files, such as installed dependencies. Give the command that installs them, or null if none is needed.'}
- max_tokens: the budget for the whole plan, with every item, candidate and review. ${TOKEN_ALLOWANCE}
- notes: at most three sentences on what you assumed or left out, or null.`;
}
