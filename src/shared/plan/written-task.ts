// From a checked task back to the keys that a person would write for it.

import type { JsonObject } from '../json.ts';
import { DEFAULT_REVIEW_ROUNDS, DEFAULT_REVIEWER } from './checks.ts';
import { TASK_KEYS } from './keys.ts';
import type { AgentTask, Task } from './plan.ts';
import { DEFAULT_AGENT } from './plan.ts';
import { templatesIn } from './template.ts';

const ORDER = Object.keys(TASK_KEYS);

/** The value, unless it is the default. */
export function unless<T>(value: T, usual: unknown): T | undefined {
  return JSON.stringify(value) === JSON.stringify(usual) ? undefined : value;
}

export function writtenTask(task: Task): JsonObject {
  const { agent, best_of, judge, review, retries } = task.kind === 'agent' ? task : ({} as Partial<AgentTask>);
  const isOneAgent = !best_of || best_of.every((name) => name === agent);
  const keys: Record<string, unknown> = {
    ...task,
    agent: isOneAgent ? unless(agent, DEFAULT_AGENT) : undefined,
    depends_on: unless(task.depends_on, []),
    isolation: unless(task.isolation, 'worktree'),
    required: unless(task.required, true),
    protect: unless(task.protect, []),
    retries: task.verify ? unless(retries, 0) : undefined,
    best_of: isOneAgent ? best_of?.length : best_of,
    judge: unless(judge, DEFAULT_REVIEWER),
    review: review && (unless(review, { rounds: DEFAULT_REVIEW_ROUNDS }) ?? true),
  };
  return JSON.parse(JSON.stringify(Object.fromEntries(ORDER.map((key) => [key, keys[key]]))));
}

/** A plan has no escape for a template, but the value of an arg is never expanded. So this adds them to `args`. */
export function escapeTemplates(text: string, args: JsonObject): string {
  return templatesIn(text).reduceRight((escaped, { start, end }) => {
    const template = text.slice(start, end);
    let number = 1;
    while ((args[`text_${number}`] ?? template) !== template) number += 1;
    args[`text_${number}`] = template;
    return `${escaped.slice(0, start)}{{args.text_${number}}}${escaped.slice(end)}`;
  }, text);
}
