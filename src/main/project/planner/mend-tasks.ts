// Makes the planner's tasks ready to run. After the common repairs of sanitize.ts, it corrects what in anyone else's
// plan is reported as an error (an unknown agent, a bad id), and adds a final check. Every change is listed.
import type { PublicAgent } from '../../../shared/agents/agent.ts';
import { isReadOnly } from '../../../shared/agents/describe.ts';
import { ancestorsOf } from '../../../shared/graph/relations.ts';
import { computeWaves } from '../../../shared/graph/schedule.ts';
import { candidates } from '../../../shared/plan/checks.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import { freeId } from '../../../shared/plan/edit/edits.ts';
import { ID_PATTERN } from '../../../shared/plan/keys.ts';
import { DEFAULT_AGENT } from '../../../shared/plan/plan.ts';
import { droppedKey, type SanitizedTask, sanitizeEntries } from '../../../shared/plan/sanitize.ts';
import type { Drafting } from '../../../shared/planner/drafting.ts';
import { abbreviate } from '../../../shared/text.ts';
import { TASK_FIELDS } from './request.ts';

export interface MendedTask {
  id: string;
  role?: string;
  /** Absent for a command or an approval. */
  agent?: string;
  depends_on: string[];
  prompt?: string;
  run?: string;
  approval?: string;
  for_each?: string[];
  when?: string;
  verify?: string;
  review?: boolean;
  best_of?: number;
}

export function trimmedText(value: unknown): string | undefined {
  return typeof value === 'string' ? value.replaceAll('\r\n', '\n').trim() || undefined : undefined;
}

function commandOf(value: unknown): string | undefined {
  return trimmedText(Array.isArray(value) ? formatCommand(value.map(String)) : value);
}

/** Only the keys that were asked for are kept, so a model can never put a task in the person's own folder. */
const KEYS = Object.keys(TASK_FIELDS);

export function mendTasks(
  entries: unknown,
  drafting: Drafting,
  agents: readonly PublicAgent[],
): { tasks: MendedTask[]; repairs: string[] } {
  const sanitized = sanitizeEntries(Array.isArray(entries) ? entries : [], { maxTasks: drafting.maxTasks, keys: KEYS });
  const repairs = sanitized.repairs.map(({ message }) => message);
  const tasks = sanitized.kept.map(({ task }) => mendTask(task, agents, repairs));
  mendIds(tasks, repairs);
  endWithCheck(tasks, drafting, agents, repairs);
  return { tasks, repairs };
}

/** Keeps the values that suit the task's kind. */
function mendTask(entry: SanitizedTask, agents: readonly PublicAgent[], repairs: string[]): MendedTask {
  const { id, depends_on, role, agent, prompt: asked, run: command, ...rest } = entry;
  const prompt = trimmedText(asked);
  const run = commandOf(command);
  const approval = prompt || run ? undefined : trimmedText(rest.approval);
  const { for_each: list, review, best_of: count } = rest;
  const isAgent = !approval && (prompt || !run);
  const isCount = typeof count === 'number' && candidates.schema.safeParse(count).success;
  const more = {
    approval,
    for_each: Array.isArray(list) && list.length > 0 && list.every(trimmedText) ? list.map(String) : undefined,
    when: trimmedText(rest.when),
    verify: approval ? undefined : commandOf(rest.verify),
    review: isAgent && review === true ? review : undefined,
    best_of: isAgent && isCount ? count : undefined,
  };
  for (const [key, value] of Object.entries(more)) {
    // Models fill a key that they do not need with any of these.
    const isUnset = ['null', 'false', '""', '[]', '0', '1'].includes(JSON.stringify(rest[key] ?? null));
    if (value === undefined && !isUnset) repairs.push(droppedKey(key, `task "${id}"`));
  }
  const common = { id, role: trimmedText(role), depends_on, ...more };
  if (!isAgent) return { ...common, run };
  if (run) repairs.push(`Dropped the command of "${id}", which has a prompt too: ${abbreviate(run, 200)}`);
  const named = trimmedText(agent) ?? DEFAULT_AGENT;
  const isKnown = agents.some(({ name }) => name === named);
  if (!isKnown) repairs.push(`Gave "${id}" to ${DEFAULT_AGENT}: there is no agent "${abbreviate(named, 60)}".`);
  return { ...common, agent: isKnown ? named : DEFAULT_AGENT, prompt: prompt ?? '' };
}

function mendIds(tasks: MendedTask[], repairs: string[]): void {
  const taken = new Set(['args', ...tasks.map(({ id }) => id)]);
  for (const task of tasks.filter(({ id }) => id === 'args' || !ID_PATTERN.test(id))) {
    const [was, id] = [task.id, freeId(taken, task.id.trim())];
    repairs.push(`Renamed "${was}", which cannot be an id, to "${id}".`);
    taken.add(id);
    task.id = id;
    for (const each of tasks) each.depends_on = each.depends_on.map((other) => (other === was ? id : other));
  }
}

function endWithCheck(
  tasks: MendedTask[],
  { test, maxTasks }: Drafting,
  agents: readonly PublicAgent[],
  repairs: string[],
): void {
  if (!test || computeWaves(tasks).stuck.length > 0) return;
  const writers = tasks.filter((task) => agents.some((agent) => agent.name === task.agent && !isReadOnly(agent)));
  const checksAll = ({ id, run }: MendedTask): boolean => {
    const before = ancestorsOf(tasks, [id]);
    return run !== undefined && writers.every((writer) => before.has(writer.id));
  };
  if (writers.length === 0 || tasks.some(checksAll)) return;

  const last = tasks.filter(({ id }) => !tasks.some(({ depends_on }) => depends_on.includes(id)));
  const partial = last.find(({ run }) => run === test);
  const others = last.filter((task) => task !== partial).map(({ id }) => id);
  if (partial) {
    partial.depends_on.push(...others);
    repairs.push(`Made "${partial.id}" depend on ${others.join(', ')} too, so that it checks every change.`);
  } else if (tasks.length < maxTasks) {
    const id = freeId(new Set(tasks.map((task) => task.id)), 'check');
    tasks.push({ id, depends_on: others, run: test });
    repairs.push(`Added "${id}", which runs \`${test}\` at the end.`);
  } else repairs.push(`Added no check at the end: the plan is at its limit of tasks. \`${test}\` would be one.`);
}
