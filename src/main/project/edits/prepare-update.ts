// Makes a run follow a plan's file as it is now.

import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Agent, PublicAgent } from '../../../shared/agents/agent.ts';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import { mergeFence } from '../../../shared/agents/fence.ts';
import type { Plan } from '../../../shared/plan/plan.ts';
import { settingsOf } from '../../../shared/plan/plan.ts';
import { hasLimit } from '../../../shared/plan/prompts.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import { writtenTask } from '../../../shared/plan/written-task.ts';
import { FanfoldError, fromProblem, refused } from '../../../shared/problem.ts';
import type { PlanKeys, RunEdit } from '../../../shared/run/model/edits.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import type { TaskSpec } from '../../../shared/run/model/spec.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { checkEdit, editableSpecs } from '../../../shared/run/rules/check-edit.ts';
import { changedKeys, editRefusal } from '../../../shared/run/rules/edits.ts';
import { listNames } from '../../../shared/text.ts';
import { loadPlanFile } from '../plans/plan-file.ts';
import { invalidPlan } from '../plans/plan-problems.ts';
import { asTyped } from '../runs/resume-agents.ts';
import type { PreparedEdit } from './prepare-edit.ts';
import { editOf, optionsOf } from './prepare-edit.ts';

/** The run's plan file, or another, as it is now. */
export async function prepareUpdate(home: string, run: Run, named?: string): Promise<PreparedEdit> {
  const { id, source, follows, carries, project: top, written, settings: before } = run.info;
  const refusal = editRefusal(run);
  if (refusal) throw fromProblem(refusal);
  // A follow-up or a redo keeps the earlier run's file for its agents. The tasks there were never its own.
  const own = follows || carries ? undefined : source.file;
  const file = named === undefined ? own : resolve(named);
  if (!file)
    throw new FanfoldError('bad_input', {
      message: `Run ${id} has no plan file.`,
      next: `Write one with \`fanfold save ${id}\`, and name it.`,
    });
  const given = { args: written?.args ?? asTyped(run.info.args), maxTasks: written?.maxTasks };
  const loaded = await loadPlanFile(file, { home, top, ...given, maxTokens: run.budget.max_tokens });
  const { plan } = loaded;
  if (!plan) throw invalidPlan(file, loaded.problems, 'changed');
  refuseNewGround(run, plan);

  // A limit that the command line has set stays, until the file says something new.
  const ifNew = <T>(now: T, was: T): T | undefined => (written && now !== was ? now : undefined);
  const limits = {
    max_tokens: ifNew(plan.budget.max_tokens, written?.budget.max_tokens),
    max_usd: ifNew(plan.budget.max_usd, written?.budget.max_usd),
  };
  const concurrency = ifNew(plan.concurrency, written?.concurrency) ?? before.concurrency;
  const runs_on = plan.runs_on === written?.runs_on ? before.runs_on : undefined;
  const settings = { ...settingsOf(plan, { concurrency, runs_on, mender: before.mender }), budget: before.budget };
  const keys: PlanKeys = {
    file,
    digest: loaded.digest,
    args: plan.args,
    contextLimit: plan.context_limit,
    settings,
    written: { ...given, budget: plan.budget, concurrency: plan.concurrency, runs_on: plan.runs_on },
  };

  const { tasks, removed } = changesOfFile(run, plan);
  const options = await optionsOf(home, run, loaded.agents.map(withoutSecrets));
  const literalIds = options.literalIds?.filter(
    (each) => !plan.tasks.some((task) => task.id === each && tasks.some((spec) => spec.id === each)),
  );
  checkEdit(
    run,
    { tasks: tasks.map(writtenTask), removed },
    { options: { ...options, literalIds }, args: plan.args, budget: limits },
  );
  const edit = editOf(run, { tasks, removed, plan: keys }, loaded.agents);
  const was = { args: run.info.args, contextLimit: run.info.contextLimit, settings: before };
  const hasNewKeys = !isDeepStrictEqual(
    JSON.parse(JSON.stringify(was)),
    JSON.parse(JSON.stringify({ args: keys.args, contextLimit: keys.contextLimit, settings })),
  );
  return {
    ...edit,
    command: { ...edit.command, budget: hasLimit(limits) ? limits : undefined },
    isNews: edit.isNews || hasNewKeys || hasLimit(limits),
    notes: keptAgents(run, loaded.agents),
    loaded,
  };
}

/** The specs that differ from the run's, and the tasks of the plan that the file no longer has. */
function changesOfFile(run: Run, plan: Plan): Pick<RunEdit, 'tasks' | 'removed'> {
  const specs = new Map(editableSpecs(run).map((spec) => [spec.id, spec]));
  const inFile = new Set(plan.tasks.map(({ id }) => id));
  const removed = [...specs.values()].flatMap(({ id, added }) => (added || inFile.has(id) ? [] : id));
  const ofFile = plan.tasks.flatMap((task): TaskSpec | [] => {
    const was = specs.get(task.id);
    if (!was) return task;
    if (changedKeys(was, task).length > 0) return { ...task, images: was.images, followUp: was.followUp };
    return was.added && was.added !== 'fanfold' ? { ...was, added: undefined } : [];
  });
  // A task that stays comes after what its removed dependency came after.
  const inherited = (ids: string[]): string[] => [
    ...new Set(ids.flatMap((id) => (removed.includes(id) ? inherited(specs.get(id)?.depends_on ?? []) : id))),
  ];
  const rewired = [...specs.values()]
    .filter(
      ({ id, added, depends_on }) => added && !inFile.has(id) && depends_on.some((other) => removed.includes(other)),
    )
    .map((spec) => ({ ...spec, depends_on: inherited(spec.depends_on) }));
  return { tasks: [...ofFile, ...rewired], removed };
}

function refuseNewGround(run: Run, plan: Plan): void {
  const { settings } = run.info;
  if (plan.base !== settings.base)
    throw fromProblem(
      refused('Nothing was changed: the plan has another `base`, and a run keeps its snapshot.', 'Start a new run.'),
    );
  if (run.status === 'running' && !isDeepStrictEqual(mergeFence([plan]), mergeFence([settings])))
    throw fromProblem(
      refused(
        'Nothing was changed: `fence` or `writable` differs, and a live run keeps its fence.',
        'Stop the run, and update it then.',
      ),
    );
}

function keptAgents(run: Run, now: readonly Agent[]): string[] {
  const isOther = (was: PublicAgent): boolean => {
    const agent = now.find(({ name }) => name === was.name);
    return (
      !!agent &&
      (['harness', 'model', 'system_prompt', 'args'] as const).some((key) => !isDeepStrictEqual(agent[key], was[key]))
    );
  };
  const names = agentsCalledBy(specsOf(run), run.info.agents, run.info.settings)
    .filter(isOther)
    .map(({ name }) => name);
  return names.length > 0
    ? [
        `An agent that has worked in a run keeps its model and instructions there: ${listNames(names)}. To use new ones, declare it under another name.`,
      ]
    : [];
}

/** Whether the file has changed since the run last followed it. One that is gone or broken has nothing to follow. */
export async function hasNewerPlan(home: string, run: Run): Promise<boolean> {
  const update = await prepareUpdate(home, run).catch(() => undefined);
  if (!update?.isNews) return false;
  const { tasks, removed } = update.command.edit;
  // What differs may be an edit of the run, which the file never had.
  const planned = new Map(run.planned?.map((spec) => [spec.id, spec]));
  const isAs = (known: TaskSpec | undefined, spec: TaskSpec): boolean =>
    !!known && changedKeys(known, spec).length === 0;
  const isNew = (spec: TaskSpec): boolean =>
    !isAs(planned.get(spec.id), spec) && !isAs(run.tasks.get(spec.id)?.spec, spec);
  return tasks.length + removed.length === 0 || removed.length > 0 || tasks.some(isNew);
}
