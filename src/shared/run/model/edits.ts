// Changes to the graph of a run that has begun.

import type { PublicAgent } from '../../agents/agent.ts';
import type { JsonObject } from '../../json.ts';
import type { RunSettings } from '../../plan/plan.ts';
import type { Budget } from '../../spend.ts';
import type { ProposedCommand, TaskSpec, Written } from './spec.ts';

/** The keys of a plan's file that are no task's, as a run keeps them. */
export interface PlanKeys {
  file: string;
  /** Of the file's text. */
  digest: string;
  args: JsonObject;
  contextLimit: number;
  settings: RunSettings;
  written: Written;
}

/** It has been validated against version `version` of the graph, and holds for no other. */
export interface RunEdit {
  id: string;
  version: number;
  /** New tasks, and those that have a new spec. */
  tasks: TaskSpec[];
  removed: string[];
  /** Those that these tasks are the first to call. */
  agents: PublicAgent[];
  /** Present if the run is to follow a file. */
  plan?: PlanKeys;
  /** The keys of the proposals that it accepts. */
  accepts?: string[];
}

/** What an edit does to each task that it concerns. No task is in two lists. */
export interface EditEffects {
  added: string[];
  /** They had not begun. */
  changed: string[];
  /** They had begun, and their work is done and paid for again. */
  again: string[];
  /** Only their checks or limits differ, so their work stands. */
  rechecked: string[];
  restarted: string[];
  /** They are at work, and keep their old spec. */
  kept: string[];
  removed: string[];
  /** They had begun, and come after one of the above. They run again only if what they receive differs. */
  after: string[];
}

export interface EditCommand {
  type: 'edit';
  edit: RunEdit;
  restart?: boolean;
  /** If given, the edit is refused should it redo or remove any other task that has begun. */
  mayRedo?: string[];
  budget?: Budget;
}

export interface SkipCommand {
  type: 'skip';
  taskId: string;
  undo?: boolean;
  budget?: Budget;
}

/** A chat's edit, which waits for a person. */
export interface HeldEdit {
  command: EditCommand | SkipCommand;
  reasons: string[];
  commands: ProposedCommand[];
}

/** A finished task's work, to be put on whatever the task starts from next. */
export interface Carried {
  /** The change, for a task in a clone. */
  code?: { from: string; to: string };
  text: string;
  agent: string;
  sessionId?: string;
  /** How many of the task's messages it has answered. */
  heard: number;
  /** The leaf that it has stood in for. It does so for no other. */
  insteadOf?: string;
}
