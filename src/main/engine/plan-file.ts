import { dirname, resolve } from 'node:path';
import { type CheckedPlan, inspectPlan } from '../../shared/plan/check.ts';
import { readSource } from '../../shared/plan/source.ts';
import { schemaProblem } from './answer-schema.ts';
import { loadConfig, resolveBin } from './config.ts';
import { readTextFile } from './text-file.ts';

export interface PlanFileOptions {
  home: string;
  /** The repository, if there is one. */
  top?: string;
  args?: Record<string, string>;
  maxTasks?: number;
}

/** Throws a FanfoldError if the file is missing, too large or not text. */
export async function readPlanText(file: string): Promise<string> {
  return (await readTextFile(file)).text;
}

/** Reads a plan and checks it against the config files, whose problems are included. */
export async function loadPlanFile(file: string, options: PlanFileOptions): Promise<CheckedPlan> {
  const { home, top, args, maxTasks } = options;
  const [text, config] = await Promise.all([readPlanText(file), loadConfig(home, top)]);
  const { plan, agents, problems, waves, stuck } = inspectPlan(
    readSource(text),
    { ...config, file, top, args, maxTasks },
    schemaProblem,
  );
  const folder = top ?? dirname(resolve(file));
  return { plan, agents: agents.map((agent) => resolveBin(agent, folder)), problems, waves, stuck };
}
