// A plan that asks for what a run was asked, whether that came from prompts, a script or a plan.

import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { PublicAgent } from '../../../shared/agents/agent.ts';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import { AGENT_KEYS } from '../../../shared/agents/layer.ts';
import type { Fields, JsonObject } from '../../../shared/json.ts';
import { ID_PATTERN } from '../../../shared/plan/keys.ts';
import { DEFAULT_CONCURRENCY, DEFAULT_CONTEXT_LIMIT } from '../../../shared/plan/plan.ts';
import { hasLimit, taskIdOf } from '../../../shared/plan/prompts.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { templatesIn } from '../../../shared/plan/template.ts';
import { unless, writtenTask } from '../../../shared/plan/written-task.ts';
import { spellCount, tidyYaml } from '../../../shared/planner/tidy-yaml.ts';
import { fromProblem, notWritten, refused } from '../../../shared/problem.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { loadAgents } from '../agents/config.ts';
import { planPath } from '../repository/project-paths.ts';
import { fileStem, writeNumbered } from './new-plan-file.ts';

/** Writes a new file, and gives its path. */
export async function saveAsPlan(home: string, run: Run, out?: string): Promise<string> {
  const { id, name, project, folder, drafting } = run.info;
  if (drafting || run.tasks.size === 0) throw fromProblem(refused(`Run ${id} has no tasks to save as a plan.`));
  const { agents } = await loadAgents(home, project);
  const plan = planOfRun(run, agents.map(withoutSecrets));
  const file = out ?? (await planPath({ top: project, folder }, join(PLANS_FOLDER, `${fileStem(name)}.yaml`)));
  const hasImages = specsOf(run).some(({ images }) => images);
  const heading = `Saved from run ${id}.${hasImages ? ' Its images are left out, since a plan has none.' : ''}`;
  const text = /\.json$/i.test(file) ? `${JSON.stringify(plan, null, 2)}\n` : tidyYaml(plan, heading);
  return writeNumbered(file, text).catch((cause: unknown) => {
    throw notWritten(file, cause, 'Check the permissions of its folder.');
  });
}

/** `configured` are the agents that the plan need not declare. */
export function planOfRun(run: Run, configured: readonly PublicAgent[]): JsonObject {
  const { name, settings, contextLimit, source, agents } = run.info;
  const specs = specsOf(run).filter(({ mends }) => !mends);
  const args: JsonObject = source.kind === 'plan' ? { ...run.info.args } : {};
  const ids = new Map<string, string>();
  for (const { id } of specs) {
    const isTaken = (other: string): boolean => run.tasks.has(other) || [...ids.values()].includes(other);
    ids.set(id, ID_PATTERN.test(id) ? id : taskIdOf(id, isTaken));
  }

  /** A plan has no escape for a template, but the value of an arg is never expanded. */
  function asText(text: string): string {
    return templatesIn(text).reduceRight((escaped, { start, end }) => {
      const key = `text_${Object.keys(args).length + 1}`;
      args[key] = text.slice(start, end);
      return `${escaped.slice(0, start)}{{args.${key}}}${escaped.slice(end)}`;
    }, text);
  }

  const tasks = specs.map((spec) => {
    const { id, depends_on, ...keys } = writtenTask(spec);
    const prompt = spec.kind === 'agent' && spec.literal ? { prompt: asText(spec.prompt) } : {};
    return {
      id: ids.get(spec.id),
      depends_on: depends_on && spec.depends_on.map((each) => ids.get(each)),
      ...keys,
      ...prompt,
    };
  });
  const own = agentsCalledBy(specs, agents, settings).filter(
    (agent) => !configured.some((each) => isDeepStrictEqual(declared(each), declared(agent))),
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
    agents: own.length > 0 ? Object.fromEntries(own.map((agent) => [agent.name, declared(agent)])) : undefined,
    tasks,
  };
  return JSON.parse(JSON.stringify(plan));
}

/** The values of `env` are in no run, and what opens a fence is for the person to write. */
function declared(agent: PublicAgent): Fields {
  const keys = Object.entries(agent).filter(
    ([key]) => key in AGENT_KEYS && !['env', 'fence', 'writable'].includes(key),
  );
  return JSON.parse(JSON.stringify({ ...Object.fromEntries(keys), args: unless(agent.args, []) }));
}
