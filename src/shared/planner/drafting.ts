// The planner's request and its result, as the journal, the command line and the window know them.
import type { PlanProblem } from '../yaml/finding.ts';

export const PLANNER_AGENT = 'planner';
export const PLANNER_TASK = 'plan';
/** Every file that an agent opens is counted again in each later call, so reading a repository takes millions. */
export const PLANNER_MAX_TOKENS = 5_000_000;
export const MAX_GOAL_LENGTH = 50_000;

/** What is needed, besides the answer, to make the plan. Journaled, so that a resumed run can. */
export interface Drafting {
  goal: string;
  maxTasks: number;
  setup?: string;
  test?: string;
  /** The file that the command line asked for, from the run's folder. */
  out?: string;
}

/** A plan that the planner drafted. It has not been run, and may have errors for a person to mend. */
export interface DraftedPlan {
  name: string;
  /** As YAML. */
  text: string;
  /** What the planner assumed or left out. */
  notes?: string;
  tasks: { id: string; agent?: string; approval?: string; role?: string; depends_on: string[] }[];
  /** `from` says who wrote the command: the model, or Fanfold after reading the project's files. */
  commands: { purpose: string; command: string; from: 'model' | 'project' }[];
  maxTokens: number;
  repairs: string[];
  problems: PlanProblem[];
  waves: string[][];
  stuck: string[];
}
