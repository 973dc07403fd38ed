// A lenient reading of a plan: whatever is valid is kept, so that an unfinished task can still be drawn and checked.

import { type AgentEntry, readAgents } from '../agents/layer.ts';
import { withCommas } from '../format.ts';
import { isRecord, type Json, type JsonObject } from '../json.ts';
import type { Budget } from '../spend.ts';
import { type Report, readFields, readValue, type Values } from '../yaml/fields.ts';
import { MAX_TASKS } from '../yaml/limits.ts';
import type { SourceNode } from '../yaml/source.ts';
import { BODY_KEYS, BUDGET_KEYS, ID_PATTERN, KEYS_NOT_FOR, PLAN_KEYS, POSITION, TASK_KEYS } from './keys.ts';
import type { Task } from './plan.ts';

type TaskValues = Omit<Values<typeof TASK_KEYS>, 'id' | 'schema' | 'for_each'> & {
  for_each?: string | Json[];
  schema?: JsonObject;
};

export interface DraftTask {
  id: string;
  kind: Task['kind'];
  /** As written, without defaults. */
  values: TaskValues;
  /** Includes the task that `continue` names. */
  depends_on: string[];
  node: SourceNode;
}

export interface Draft {
  settings: Omit<Values<typeof PLAN_KEYS>, 'args' | 'budget' | 'agents' | 'tasks' | 'layout'>;
  args: JsonObject;
  budget: Budget;
  agents: AgentEntry[];
  /** Those with an id, and of two with one id the first. */
  tasks: DraftTask[];
  layout: Map<string, [x: number, y: number]>;
  node: SourceNode;
}

const KINDS = ['agent', 'command', 'approval'] as const;
const NO_BODY = {
  agent: ['prompt', 'Write a `prompt` for an agent, or a command to `run`.'],
  command: ['command', 'Write the command to run.'],
  approval: ['question', 'Write what the person is asked to approve.'],
};

export function lineOf(node: SourceNode, key: string): number {
  return (node.entries?.get(key) ?? node).line;
}

/** Whether the key is there with a value, valid or not. */
export function isGiven(node: SourceNode, key: string): boolean {
  return (node.entries?.get(key)?.value ?? null) !== null;
}

function objectAt(node: SourceNode, key: string): JsonObject | undefined {
  const value = node.entries?.get(key)?.value;
  return isRecord(value) ? value : undefined;
}

/** A plain item stays as it was typed: the version `3.10` is not `3.1`. */
export function itemsAsTyped(items: readonly SourceNode[] = []): Json[] {
  return items.map(({ value, spelled }) => (typeof value === 'object' ? value : spelled));
}

/** `anyId` accepts ids of any characters, as a model writes them. */
export function readDraft(root: SourceNode, report: Report, anyId = false): Draft {
  const child = (key: string): SourceNode | undefined => root.entries?.get(key);
  const {
    args: _args,
    budget: _budget,
    agents: _agents,
    layout: _layout,
    tasks: list,
    ...settings
  } = readFields(root, PLAN_KEYS, 'the plan', report);
  const items = child('tasks')?.items ?? [];
  const line = lineOf(root, 'tasks');
  if (root.value !== null && !root.entries) {
    report({
      line,
      message: 'A plan must be a map with a `tasks` list.',
      fix: 'Start with `tasks:`, and put each task under it as "- id: …".',
    });
  } else if (list?.length === 0 || !isGiven(root, 'tasks')) {
    report({ line, message: 'The plan has no tasks.', fix: 'Add a task with an `id` and a `prompt` under `tasks:`.' });
  } else if (items.length > MAX_TASKS) {
    report({
      line,
      message: `The plan has ${withCommas(items.length)} tasks, over the limit of ${withCommas(MAX_TASKS)}.`,
      fix: 'Split it into several plans.',
    });
  }

  const tasks = new Map<string, DraftTask>();
  for (const node of items.length > MAX_TASKS ? [] : items) {
    const task = readTask(node, report, anyId);
    const first = task && tasks.get(task.id);
    if (first) {
      const message = `Duplicate id "${task.id}": line ${first.node.line} has it too.`;
      report({ line: lineOf(node, 'id'), task: task.id, message, fix: 'Rename one of them.' });
    } else if (task) tasks.set(task.id, task);
  }

  const layout: Draft['layout'] = new Map();
  for (const [id, node] of child('layout')?.entries ?? []) {
    const position = readValue(`layout.${id}`, { ...node, spelled: node.value }, POSITION, report);
    if (position && tasks.has(id)) layout.set(id, position);
  }
  return {
    settings,
    args: objectAt(root, 'args') ?? {},
    budget: readFields(child('budget'), BUDGET_KEYS, '`budget`', report),
    agents: readAgents(child('agents'), report),
    tasks: [...tasks.values()],
    layout,
    node: root,
  };
}

function readTask(node: SourceNode, reportInPlan: Report, anyId: boolean): DraftTask | undefined {
  if (!node.entries) {
    reportInPlan({
      line: node.line,
      message: 'A task must be a map of keys and values.',
      fix: 'Give it an `id`, and a `prompt` or `run`.',
    });
    return undefined;
  }
  const spelledId = node.entries.get('id')?.spelled;
  const id = typeof spelledId === 'string' && spelledId !== '' ? spelledId : undefined;
  const report: Report = (problem) => reportInPlan({ ...problem, ...(id !== undefined && { task: id }) });
  const title = id === undefined ? 'a task' : `task "${id}"`;
  const subject = id === undefined ? 'A task' : `Task "${id}"`;

  const { id: _id, for_each, schema, ...plain } = readFields(node, TASK_KEYS, title, report);
  const values: TaskValues = { ...plain, ...(schema !== undefined && { schema: objectAt(node, 'schema') }) };
  if (for_each !== undefined)
    values.for_each = typeof for_each === 'string' ? for_each : itemsAsTyped(node.entries.get('for_each')?.items);

  const given = (key: string): boolean => isGiven(node, key);
  const [first, second] = KINDS.filter((each) => given(BODY_KEYS[each]));
  const kind = first ?? KINDS.findLast((each) => node.entries?.has(BODY_KEYS[each])) ?? 'agent';
  const bodyKey = BODY_KEYS[kind];
  const body = [values[bodyKey] ?? []].flat()[0] ?? '';
  if (second) {
    report({
      line: lineOf(node, BODY_KEYS[second]),
      message: `${subject} has both \`${bodyKey}\` and \`${BODY_KEYS[second]}\`.`,
      fix: 'Keep one, or make two tasks.',
    });
  } else if (body.trim() === '' && (values[bodyKey] !== undefined || !given(bodyKey))) {
    const [missing, fix] = NO_BODY[kind];
    report({ line: lineOf(node, bodyKey), message: `${subject} has no ${missing}.`, fix });
  }
  for (const key of KEYS_NOT_FOR[kind].filter(given)) {
    report({
      line: lineOf(node, key),
      message:
        kind === 'command'
          ? `\`${key}\` is for agent tasks, and ${title} is a command.`
          : `\`${key}\` is for tasks that run something, and ${title} is an approval.`,
      fix: 'Remove it.',
    });
    delete values[key];
  }

  if (id === undefined) {
    report({
      line: node.line,
      message: 'A task has no `id`.',
      fix: 'Give it a unique name of letters, digits, - and _.',
    });
    return undefined;
  }
  if (!anyId && !ID_PATTERN.test(id)) {
    report({
      line: lineOf(node, 'id'),
      message: `"${id}" cannot be an id.`,
      fix: 'Use only letters, digits, - and _.',
    });
  }
  const depends_on = [...new Set([values.depends_on ?? [], values.continue ?? []].flat())];
  return { id, kind, values, depends_on, node };
}
