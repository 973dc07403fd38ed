// Each way of asking for an edit, as a validated command for the run as it stands.

import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Agent, PublicAgent } from '../../../shared/agents/agent.ts';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import { RESERVED_IDS } from '../../../shared/plan/edit/edits.ts';
import { ID_PATTERN } from '../../../shared/plan/keys.ts';
import { checkPrompt, taskIdOf } from '../../../shared/plan/prompts.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import type { ValidateOptions } from '../../../shared/plan/validate.ts';
import { writtenTask } from '../../../shared/plan/written-task.ts';
import { FanfoldError, fromProblem, refused } from '../../../shared/problem.ts';
import type { EditCommand, RunEdit } from '../../../shared/run/model/edits.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { WantedEdit } from '../../../shared/run/rules/check-edit.ts';
import { checkEdit, editableSpecs, optionsForRun, respecified } from '../../../shared/run/rules/check-edit.ts';
import type { Changes } from '../../../shared/run/rules/edits.ts';
import { editRefusal } from '../../../shared/run/rules/edits.ts';
import { proposalsOf, proposedTask } from '../../../shared/run/rules/proposals.ts';
import { loadConfig } from '../agents/config.ts';
import { schemaProblem } from '../plans/answer-schema.ts';
import type { LoadedPlan } from '../plans/plan-file.ts';

export interface PreparedEdit {
  command: EditCommand;
  /** Whether it says anything that the run does not have already. */
  isNews: boolean;
  /** All that the run would have. Those that it calls already come without their variables. */
  agents: Agent[];
  /** What it leaves as it is, though the file says otherwise. */
  notes: string[];
  loaded?: LoadedPlan;
}

export interface NewTask {
  id?: string;
  prompt?: string;
  run?: string;
  after?: string[];
  agent?: string;
  verify?: string;
}

export async function prepareAdd(
  home: string,
  run: Run,
  { id: named, prompt, run: line, after = [], ...keys }: NewTask,
): Promise<PreparedEdit> {
  if ((prompt === undefined) === (line === undefined))
    throw new FanfoldError('bad_input', {
      message: 'A task has either a prompt or a command to run.',
      next: 'Give one of them.',
    });
  const body = prompt === undefined ? { run: line } : { prompt: checkPrompt(prompt, 'prompt') };
  const id = named ?? taskIdOf(prompt ?? line ?? '', (other) => run.tasks.has(other));
  const twin = [...run.tasks.values()].find(
    ({ spec, isRemoved }) =>
      !isRemoved && spec.kind === 'agent' && spec.prompt === body.prompt && isDeepStrictEqual(spec.depends_on, after),
  );
  // The same command, given twice, would be paid for twice.
  if (twin && named === undefined && keys.agent === undefined)
    throw fromProblem(
      refused(`Nothing was changed: ${twin.id} has that prompt already.`, 'To add it once more, give it an id.'),
    );
  const known = run.tasks.get(id);
  if (known && !known.isRemoved)
    throw new FanfoldError('invalid_plan', {
      message: `Nothing was changed: the run has a task "${id}" already.`,
      next: 'Choose another id.',
    });
  const task = JSON.parse(JSON.stringify({ id, ...keys, ...body, depends_on: after }));
  return prepareTasks(home, run, { tasks: [task], removed: [] });
}

/** For the editor, and for `add`. */
export async function prepareTasks(home: string, run: Run, wanted: WantedEdit): Promise<PreparedEdit> {
  const odd = wanted.tasks
    .map(({ id }) => String(id))
    .find((id) => !run.tasks.has(id) && (!ID_PATTERN.test(id) || RESERVED_IDS.includes(id)));
  if (odd !== undefined)
    throw new FanfoldError('invalid_plan', {
      message: `Nothing was changed: "${odd}" cannot be an id.`,
      next: 'Use only letters, digits, - and _.',
    });
  const { tasks, agents } = checkEdit(run, wanted, { options: await optionsOf(home, run), schemaProblem });
  const removed = wanted.removed.filter((id) => editableSpecs(run).some((spec) => spec.id === id));
  return editOf(run, { tasks: tasks.map((task) => respecified(run, task, 'person')), removed }, agents);
}

/** `prompts` name the proposals. */
export async function prepareAccept(home: string, run: Run, prompts: readonly string[]): Promise<PreparedEdit> {
  const tasks = proposalsOf(run).flatMap((proposal) =>
    prompts.includes(proposal.prompt) ? proposedTask(run, proposal) : [],
  );
  if (tasks.length < prompts.length)
    throw fromProblem(refused('That proposal has been answered or withdrawn meanwhile.'));
  const options = await optionsOf(home, run);
  const literalIds = [...(options.literalIds ?? []), ...tasks.map(({ id }) => id)];
  const { agents } = checkEdit(
    run,
    { tasks: tasks.map(writtenTask), removed: [] },
    { options: { ...options, literalIds } },
  );
  return editOf(run, { tasks, removed: [], accepts: [...prompts] }, agents);
}

export async function optionsOf(home: string, run: Run, others?: PublicAgent[]): Promise<ValidateOptions> {
  const refusal = editRefusal(run);
  if (refusal) throw fromProblem(refusal);
  return optionsForRun(run, await loadConfig(home, run.info.project), others);
}

export function editOf(run: Run, changes: Changes & Pick<RunEdit, 'accepts'>, agents: Agent[]): PreparedEdit {
  const { settings } = run.info;
  const called = new Set(agentsCalledBy(specsOf(run), run.info.agents, settings).map(({ name }) => name));
  const fresh = agentsCalledBy(changes.tasks, agents, changes.plan?.settings ?? settings).filter(
    ({ name }) => !called.has(name),
  );
  // One that only the run knows keeps the names of its variables.
  const stored = fresh.map((agent) => ({
    ...withoutSecrets(agent),
    ...(Object.keys(agent.env).length === 0 && {
      env: run.info.agents.find(({ name }) => name === agent.name)?.env ?? [],
    }),
  }));
  const edit = { ...changes, id: randomUUID(), version: run.edits.length, agents: stored };
  return {
    command: { type: 'edit', edit },
    isNews: changes.tasks.length + changes.removed.length > 0,
    agents,
    notes: [],
  };
}
