import type { Agent, FenceSettings } from '../agents/agent.ts';
import { problemsFor } from '../agents/faults.ts';
import { COMMANDS_UNFENCED, mergeFence } from '../agents/fence.ts';
import type { Installed } from '../agents/harnesses.ts';
import type { AgentLayer } from '../agents/layer.ts';
import { resolveAgents } from '../agents/resolve.ts';
import { computeWaves } from '../graph/schedule.ts';
import { type Json, type JsonObject, parseJson } from '../json.ts';
import { type Report, reportTo } from '../yaml/fields.ts';
import { isError, type PlanProblem } from '../yaml/finding.ts';
import { readSource, type Source } from '../yaml/source.ts';
import { withCheckDefaults } from './checks.ts';
import type { ProjectDefaults } from './defaults.ts';
import { withDefaults } from './defaults.ts';
import { type Draft, type DraftTask, lineOf, readDraft } from './draft.ts';
import { readModelPlan } from './model-plan.ts';
import { DEFAULT_AGENT, DEFAULT_CONCURRENCY, DEFAULT_CONTEXT_LIMIT, type Plan, type Task } from './plan.ts';
import { withSpareReviewers } from './reviewers.ts';
import { expandCommand } from './template.ts';
import { agentsUsedBy, validateAgents } from './validate-agents.ts';
import { validateChecks, validatePlanChecks } from './validate-checks.ts';
import { validateDependencies, validateTemplates } from './validate-graph.ts';
import { validatePlacement } from './validate-placement.ts';

/** What the config files and the machine contribute. Plain JSON. */
export interface Config {
  /** The user's, the project's, and the user's for this project. */
  layers: AgentLayer[];
  installed: Installed;
  defaults: ProjectDefaults;
  /** The names of the user's. */
  pools: string[];
  /** Found while reading the files. */
  problems: PlanProblem[];
}

export interface ValidateOptions extends Partial<Config> {
  /** The plan's name in problems. */
  file?: string;
  /** The repository's path. */
  top?: string;
  args?: Record<string, string>;
  /** How many tasks to keep of a plan that a model wrote. */
  maxTasks?: number;
  /** A limit in tokens that the run gets from elsewhere. */
  maxTokens?: number;
  /** Given for the graph of a run: its tasks that have no templates. Its ids may be of any form. */
  literalIds?: readonly string[];
}

export interface ValidatedPlan {
  /** Only when there is no error. */
  plan: Plan | undefined;
  agents: Agent[];
  problems: PlanProblem[];
  waves: string[][];
  stuck: string[];
}

export interface Inspection extends ValidatedPlan {
  /** Without the project's defaults. Absent when the text cannot be read at all. */
  draft: Draft | undefined;
  /** The draft is a repaired reading of what a model wrote, and does not mirror the text. */
  modelWritten: boolean;
}

/** Finds every problem of a plan at once. Never throws. */
export function validatePlan(text: string, options: ValidateOptions = {}): ValidatedPlan {
  const { draft: _draft, modelWritten: _modelWritten, ...checked } = inspectPlan(readSource(text), options);
  return checked;
}

/** `validatePlan`, with the lenient reading that it rests on. Only the main process can compile a JSON Schema. */
export function inspectPlan(
  source: Source,
  options: ValidateOptions,
  schemaProblem?: (schema: JsonObject) => string | undefined,
): Inspection {
  const { file, layers = [], installed = {} } = options;
  const own: PlanProblem[] = [];
  const report = reportTo(own, file);
  const repaired = readModelPlan(source, options.maxTasks, report);
  if (!repaired || source.root?.entries?.has('agents')) source.problems.forEach(report);
  const modelWritten = repaired !== undefined;
  const root = repaired ?? source.root;
  const written = root && readDraft(root, report, modelWritten || options.literalIds !== undefined);
  const draft = written && withDefaults(written, options.defaults);
  const { fence, writable } = draft?.settings ?? {};
  const allLayers = [...layers, { file, agents: draft?.agents ?? [], fence, writable }];
  const resolved = resolveAgents(allLayers, installed);
  if (draft?.tasks.some(({ values: { review } }) => review && review.agent === undefined)) {
    resolved.agents = withSpareReviewers(resolved.agents, installed, allLayers);
  }
  const args = withOverrides(draft?.args ?? {}, options.args ?? {});
  const { waves, stuck } = computeWaves(draft?.tasks ?? []);

  if (draft) {
    validateDependencies(draft.tasks, stuck, report);
    validateAgents(draft, resolved, options, report);
    validateWorkspace(draft, mergeFence(allLayers), report);
    for (const task of draft.tasks) validateChecks(task, report);
    validatePlanChecks(draft, report);
    validatePlacement(draft, options.pools, report);
    const usedArgs = validateTemplates(withoutLiteralTexts(draft, options.literalIds), args, report);
    for (const name of Object.keys(options.args ?? {}).filter((arg) => !usedArgs.has(arg))) {
      const message = `The arg "${name}" was given, but no template uses it.`;
      report({ severity: 'warning', line: lineOf(draft.node, 'args'), message, fix: 'Check its spelling.' });
    }
    for (const { id, node, values } of draft.tasks) {
      const fault = values.schema && schemaProblem?.(values.schema);
      if (!fault) continue;
      const message = `The \`schema\` of "${id}" is not a valid JSON Schema: ${fault}`;
      report({ line: lineOf(node, 'schema'), task: id, message, fix: 'Correct the schema.' });
    }
  }

  const used = draft ? [...agentsUsedBy(draft, resolved.agents), ...draft.agents.map(({ name }) => name)] : [];
  const all = problemsFor([...(options.problems ?? []), ...resolved.problems, ...own], used, resolved.agents);
  const problems = [...Map.groupBy(all, (problem) => problem.file).values()].flatMap((group) =>
    group.sort((a, b) => a.line - b.line),
  );
  const plan = draft && !problems.some(isError) ? { ...toPlan(draft, args), ...mergeFence(allLayers) } : undefined;
  return { plan, agents: resolved.agents, problems, waves, stuck, draft: written, modelWritten };
}

function withoutLiteralTexts(draft: Draft, literalIds: readonly string[] = []): Draft {
  if (literalIds.length === 0) return draft;
  const ids = new Set(literalIds);
  const tasks = draft.tasks.map((task) =>
    ids.has(task.id) ? { ...task, values: { ...task.values, prompt: undefined, verify: undefined } } : task,
  );
  return { ...draft, tasks };
}

function validateWorkspace({ settings, tasks, node }: Draft, { fence }: FenceSettings, report: Report): void {
  const warn = (key: string, message: string, fix: string): void =>
    report({ severity: 'warning', line: lineOf(node, key), message, fix });
  const hasCommands =
    settings.setup || settings.verify || tasks.some(({ kind, values }) => kind === 'command' || values.verify);
  if (fence === false && hasCommands) warn('fence', COMMANDS_UNFENCED, 'Name what they need under `writable` instead.');
  if (settings.setup_inputs && !settings.setup) {
    warn('setup_inputs', '`setup_inputs` has no effect without `setup`.', 'Add the `setup` command, or remove it.');
  }
}

/** An override is text, unless it replaces a list or a map and is JSON. */
function withOverrides(defaults: JsonObject, overrides: Record<string, string>): JsonObject {
  const given = Object.entries(overrides).map(([name, text]): [string, Json] => {
    const structured = Object.hasOwn(defaults, name) && typeof defaults[name] === 'object' && defaults[name] !== null;
    const value = structured ? parseJson(text) : undefined;
    return [name, value === undefined ? text : value];
  });
  return Object.fromEntries([...Object.entries(defaults), ...given]);
}

function toPlan({ settings, budget, tasks, layout }: Draft, args: JsonObject): Plan {
  const { version: _version, fence: _fence, writable: _writable, base, setup, verify, ...rest } = settings;
  return {
    concurrency: DEFAULT_CONCURRENCY,
    context_limit: DEFAULT_CONTEXT_LIMIT,
    on_rate_limit: 'wait',
    copy: [],
    ...rest,
    ...(base && { base }),
    ...(setup?.length && { setup: expandCommand(setup, { args, tasks: new Map() }) }),
    ...(verify && { verify: expandCommand(verify, { args, tasks: new Map() }) }),
    args,
    budget,
    tasks: tasks.map(toTask),
    layout: Object.fromEntries(layout),
  };
}

function toTask({ id, kind, values, depends_on }: DraftTask): Task {
  const { agent = DEFAULT_AGENT, prompt = '', run = '', approval = '', review, best_of, judge, ...rest } = values;
  const common = { id, isolation: 'worktree' as const, required: true, ...rest, depends_on };
  if (kind === 'approval') return { kind, ...common, approval };
  return kind === 'agent'
    ? { kind, ...common, prompt, ...withCheckDefaults(agent, { review, best_of, judge }) }
    : { kind, ...common, run };
}
