// What the brief needs from a session's calls, gathered as they pass, in bounded memory.

import { type Fields, fieldsOf, recordsIn, stringsIn } from '../../shared/json.ts';
import { firstText, inline } from './session/fields.ts';
import { parseObject } from './session/json-lines.ts';
import type { Outcome } from './session/message.ts';
import type { ToolName } from './tools.ts';

const MOST_RUNS = 5;
const MOST_NAMES = 20;
const MOST_ITEMS = 500;
const MOST_ERRORS = 5;
const MOST_OTHER_ERRORS = 2;
const LONGEST_GOAL = 1000;
export const LONGEST_RUN_GOAL = 300;
const LONGEST_NAME = 80;
export const LONGEST_ERROR = 200;

/** A run, from the journal or as a tool last reported it. */
export interface RunFacts {
  id: string;
  /** What its coordinator gave as the goal, or else its name. */
  goal?: string;
  status?: string;
  tasks: { id: string; status: string; agent?: string; problem?: string }[];
  /** What waits for a person. Absent if that is not known. */
  needs?: { task?: string; question: string }[];
  tokensLeft?: { left: number; of: number };
  usdLeft?: { left: number; of: number };
  /** The journal does not have it, so its status may be out of date. */
  isFromChatOnly?: boolean;
}

/** A unit of swarm-tools' work. */
export interface Cell {
  id: string;
  title?: string;
  status: string;
  isEpic: boolean;
  /** The time since its last update, if the hive's file gives one. */
  ageMs?: number;
}

/** Each map is in order of last mention. */
export interface Facts {
  goal?: string;
  /** How far the latest goal has come with Fanfold. `starting`: the call has no result yet. */
  stage?: 'planning' | 'saved' | 'starting' | 'started';
  planFile?: string;
  runs: Map<string, RunFacts>;
  /** The ids, or starts of ids, of the runs that a call started or named. It outlasts `runs`, which keeps only a few. */
  touchedRuns: Map<string, true>;
  cells: Map<string, Cell>;
  agents: Map<string, true>;
  errors: Map<string, true>;
  /** Of tools that are not listed, such as the shell. */
  otherErrors: Map<string, true>;
}

export function noFacts(): Facts {
  return {
    runs: new Map(),
    touchedRuns: new Map(),
    cells: new Map(),
    agents: new Map(),
    errors: new Map(),
    otherErrors: new Map(),
  };
}

export function keepLatest<Value>(map: Map<string, Value>, key: string, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  for (const oldest of map.keys()) {
    if (map.size <= most) return;
    map.delete(oldest);
  }
}

export function nameIn(...values: unknown[]): string | undefined {
  const text = firstText(...values);
  return text && inline(text, LONGEST_NAME);
}

export function amountLeft(limit: unknown, spent: unknown): RunFacts['tokensLeft'] {
  if (typeof limit !== 'number' || typeof spent !== 'number') return undefined;
  return { left: Math.max(0, limit - spent), of: limit };
}

export function needFacts(needs: { task?: unknown; question?: unknown }[]): RunFacts['needs'] {
  return needs
    .slice(0, MOST_NAMES)
    .map(({ task, question }) => ({ task: nameIn(task), question: inline(firstText(question) ?? '', LONGEST_ERROR) }));
}

/** A stale task must not read as done, nor one that `when` left out as skipped for a failure. */
export function statusWord(status: string, stale: unknown, skipReason: unknown): string {
  return stale ? 'stale' : skipReason ? 'not needed' : status;
}

export function noteCall(facts: Facts, tool: ToolName, args: Fields): void {
  const goal = firstText(args.goal, tool === 'swarm_decompose' && args.task, args.epic_title);
  if (goal) facts.goal = inline(goal, LONGEST_GOAL);
  if (tool === 'fanfold_decompose') Object.assign(facts, { stage: 'planning', planFile: undefined });
  if (tool === 'fanfold_start_run') facts.stage = 'starting';
  noteAgents(facts, [args.agent_name, args.agent, ...agentsOfPlan(args.plan)]);
  if (tool === 'fanfold_start_run' && typeof args.file === 'string') facts.planFile = inline(args.file, LONGEST_ERROR);
  noteCell(facts, args.epic_id, { isEpic: true });
  // The call may never get a result, as when a wait is cut short.
  const runId = nameIn(args.run_id);
  if (runId) keepLatest(facts.touchedRuns, runId, true, MOST_ITEMS);
}

export function noteOutcome(facts: Facts, tool: ToolName, args: Fields, { output, failed }: Outcome): void {
  const reply = fieldsOf(parseObject(output));
  const isRefused = failed || reply.success === false;
  const reason = errorIn(reply.error) ?? (isRefused ? (firstText(reply.message, output) ?? 'failed') : undefined);
  const problems = stringsIn(reply.problems).filter((problem) => problem.startsWith('error'));
  for (const error of [reason, ...problems.slice(0, MOST_ERRORS)]) {
    if (error) keepLatest(facts.errors, `${tool}: ${inline(error, LONGEST_ERROR)}`, true, MOST_ERRORS);
  }
  if (tool === 'fanfold_start_run') facts.stage = !isRefused ? 'started' : facts.planFile ? 'saved' : 'planning';
  if (isRefused) return;
  if (tool === 'fanfold_save_plan') {
    const file = firstText(reply.file, args.name);
    Object.assign(facts, { stage: 'saved', planFile: file && inline(file, LONGEST_ERROR) });
  }
  if (tool.startsWith('fanfold_')) noteRun(facts, args, reply, output);
  else noteSwarm(facts, tool, args, reply);
}

export function noteOtherFailure(facts: Facts, tool: string, { output }: Outcome): void {
  const error = `${inline(tool, LONGEST_NAME)}: ${inline(output, LONGEST_ERROR) || 'failed'}`;
  keepLatest(facts.otherErrors, error, true, MOST_OTHER_ERRORS);
}

function errorIn(error: unknown): string | undefined {
  return firstText(error, fieldsOf(error).message);
}

function noteAgents(facts: Facts, names: unknown[]): void {
  for (const name of names.map((each) => nameIn(each))) if (name) keepLatest(facts.agents, name, true, MOST_NAMES);
}

/** The plan is an object, or YAML or JSON text. */
function agentsOfPlan(plan: unknown): unknown[] {
  if (typeof plan !== 'string') return recordsIn(fieldsOf(plan).tasks).map(({ agent }) => agent);
  return [...plan.matchAll(/(?:^|[{,-]) {0,40}"?agent"?: {0,40}["']?([\p{L}\p{N}_.-]+)/gmu)].map(([, name]) => name);
}

function noteRun(facts: Facts, args: Fields, reply: Fields, output: string): void {
  // A host may have cut the output short, or added to it, so that it no longer parses.
  const inText = /^\s*\{\s*"run_id":\s*"([\w-]+)"/.exec(output)?.[1];
  const id = nameIn(reply.run_id, inText, args.run_id !== 'last' && args.run_id);
  if (!id) return;
  const run = facts.runs.get(id) ?? { id, tasks: [] };
  keepLatest(facts.runs, id, run, MOST_RUNS);
  keepLatest(facts.touchedRuns, id, true, MOST_ITEMS);
  // A receipt has the status of one task.
  if (!Array.isArray(reply.tasks)) return;
  const budget = fieldsOf(reply.budget);
  const goal = firstText(reply.goal);
  noteAgents(facts, stringsIn(reply.agents));
  run.goal = goal && inline(goal, LONGEST_RUN_GOAL);
  run.status = nameIn(reply.status);
  const needs = reply.waiting_for_person;
  run.needs = Array.isArray(needs) ? needFacts(recordsIn(needs)) : undefined;
  run.tokensLeft = amountLeft(budget.max_tokens, budget.spent_tokens);
  run.usdLeft = amountLeft(budget.max_usd, budget.spent_usd);
  run.tasks = recordsIn(reply.tasks.slice(0, MOST_ITEMS)).map((task) => {
    const problem = errorIn(task.error);
    return {
      id: nameIn(task.id) ?? '?',
      status: statusWord(nameIn(task.status) ?? 'unknown', task.stale, task.skipped_because),
      agent: nameIn(task.agent),
      problem: problem && inline(problem, LONGEST_ERROR),
    };
  });
}

const STATUS_AFTER: Partial<Record<ToolName, string>> = {
  swarm_spawn_subtask: 'spawned',
  hive_start: 'in_progress',
  swarm_progress: 'in_progress',
  swarm_complete: 'closed',
  hive_close: 'closed',
};

function noteSwarm(facts: Facts, tool: ToolName, args: Fields, reply: Fields): void {
  noteAgents(facts, [reply.agent_name, reply.worker]);
  if (tool === 'hive_create_epic') {
    noteCell(facts, fieldsOf(reply.epic).id, { title: nameIn(args.epic_title), isEpic: true });
    for (const { id, title } of recordsIn(reply.subtasks)) noteCell(facts, id, { title: nameIn(title) });
  }
  if (tool === 'hive_create') noteCell(facts, reply.id, { title: nameIn(args.title), isEpic: args.type === 'epic' });
  const status = STATUS_AFTER[tool];
  if (status) noteCell(facts, args.bead_id ?? args.id, { title: nameIn(args.subtask_title), status });
}

function noteCell(facts: Facts, givenId: unknown, { title, status, isEpic }: Partial<Cell>): void {
  const id = nameIn(givenId);
  if (!id) return;
  const known = facts.cells.get(id) ?? { status: 'open', isEpic: false, title };
  const cell = { id, title: title ?? known.title, status: status ?? known.status, isEpic: isEpic ?? known.isEpic };
  keepLatest(facts.cells, id, cell, MOST_ITEMS);
}
