// A plan that asks for what a run was asked, whether that came from prompts, a script or a plan.

import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { PublicAgent } from '../../../shared/agents/agent.ts';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import { declaredSettings } from '../../../shared/agents/layer.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { ID_PATTERN } from '../../../shared/plan/keys.ts';
import { DEFAULT_CONCURRENCY, DEFAULT_CONTEXT_LIMIT } from '../../../shared/plan/plan.ts';
import { hasLimit, taskIdOf } from '../../../shared/plan/prompts.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { escapeTemplates, unless, writtenTask } from '../../../shared/plan/written-task.ts';
import { spellCount, tidyYaml } from '../../../shared/planner/tidy-yaml.ts';
import { fromProblem, notWritten, refused } from '../../../shared/problem.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import type { TaskSpec } from '../../../shared/run/model/spec.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { editableSpecs } from '../../../shared/run/rules/check-edit.ts';
import { loadAgents } from '../agents/config.ts';
import { planPath } from '../repository/project-paths.ts';
import { fileStem, writeNumbered } from './new-plan-file.ts';

/** Writes a new file, and gives its path. */
export async function saveAsPlan(home: string, run: Run, out?: string, specs = editableSpecs(run)): Promise<string> {
  const { id, name, project, folder, drafting } = run.info;
  if (drafting || run.tasks.size === 0) throw fromProblem(refused(`Run ${id} has no tasks to save as a plan.`));
  const { agents } = await loadAgents(home, project);
  const plan = planOfRun(run, specs, agents.map(withoutSecrets));
  const file = out ?? (await planPath({ top: project, folder }, join(PLANS_FOLDER, `${fileStem(name)}.yaml`)));
  const hasImages = specsOf(run).some(({ images }) => images);
  const heading = `Saved from run ${id}.${hasImages ? ' Its images are left out, since a plan has none.' : ''}`;
  const text = /\.json$/i.test(file) ? `${JSON.stringify(plan, null, 2)}\n` : tidyYaml(plan, heading);
  return writeNumbered(file, text).catch((cause: unknown) => {
    throw notWritten(file, cause, 'Check the permissions of its folder.');
  });
}

/** `configured` are the agents that the plan need not declare. */
function planOfRun(run: Run, specs: TaskSpec[], configured: readonly PublicAgent[]): JsonObject {
  const { name, settings, contextLimit, source, agents } = run.info;
  const args: JsonObject = source.kind === 'plan' ? { ...run.info.args } : {};
  const ids = new Map<string, string>();
  for (const { id } of specs) {
    const isTaken = (other: string): boolean => run.tasks.has(other) || [...ids.values()].includes(other);
    ids.set(id, ID_PATTERN.test(id) ? id : taskIdOf(id, isTaken));
  }

  const tasks = specs.map((spec) => {
    const { id, depends_on, ...keys } = writtenTask(spec);
    const prompt = spec.kind === 'agent' && spec.literal ? { prompt: escapeTemplates(spec.prompt, args) } : {};
    return {
      id: ids.get(spec.id),
      depends_on: depends_on && spec.depends_on.map((each) => ids.get(each)),
      ...keys,
      ...prompt,
    };
  });
  const own = agentsCalledBy(specs, agents, settings).filter(
    (agent) => !configured.some((each) => isDeepStrictEqual(declaredSettings(each), declaredSettings(agent))),
  );
  const {
    concurrency,
    on_rate_limit,
    copy,
    protect,
    mender: _mender,
    budget: _budget,
    fence: _fence,
    writable: _writable,
    ...rest
  } = settings;
  const { max_tokens: tokens, max_usd } = run.budget;
  const plan = {
    version: 1,
    name,
    args: Object.keys(args).length > 0 ? args : undefined,
    budget: hasLimit(run.budget) ? { max_tokens: tokens && spellCount(tokens), max_usd } : undefined,
    concurrency: unless(concurrency, DEFAULT_CONCURRENCY),
    on_rate_limit: unless(on_rate_limit, 'wait'),
    ...rest,
    copy: unless(copy, []),
    protect: unless(protect, []),
    context_limit: unless(contextLimit, DEFAULT_CONTEXT_LIMIT),
    agents: own.length > 0 ? Object.fromEntries(own.map((agent) => [agent.name, declaredSettings(agent)])) : undefined,
    tasks,
  };
  return JSON.parse(JSON.stringify(plan));
}
