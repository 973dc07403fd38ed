// A plan as a coordinator hands it in: an object, YAML, or JSON inside prose.
import { join } from 'node:path';
import { isRecord, type Json, type JsonObject } from '../../../shared/json.ts';
import { readModelPlan } from '../../../shared/plan/model-plan.ts';
import { READ_FROM_PROSE } from '../../../shared/plan/sanitize.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { tidyYaml } from '../../../shared/planner/tidy-yaml.ts';
import { FanfoldError, notWritten } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { fileStem, writeNumbered } from '../plans/new-plan-file.ts';
import { PLAN_FILE, planPath } from '../repository/project-paths.ts';

export interface WrittenPlan {
  /** What a plan file should hold. */
  text: string;
  /** It is the text that was handed in, so its line numbers mean something to the writer. */
  isAsGiven: boolean;
  repairs: string[];
}

const YAML_FENCE = /^```ya?ml[ \t]*\r?\n(.*?)^```[ \t]*$/ms;

export function repairPlan(given: string | object, options: { maxTasks: number; goal?: string }): WrittenPlan {
  const repairs: string[] = [];
  let source = readSource(typeof given === 'string' ? given : JSON.stringify(given));
  // A plan may hold a fence of its own, in a prompt.
  const fenced = source.root?.entries?.has('tasks') ? undefined : YAML_FENCE.exec(source.text)?.[1];
  if (fenced !== undefined) {
    source = readSource(fenced);
    repairs.push(READ_FROM_PROSE);
  }
  if (source.root?.items) source = readSource(JSON.stringify({ tasks: source.root.value }));
  const root = readModelPlan(source, options.maxTasks, ({ message }) => repairs.push(message), true);
  const isSoundYaml = repairs.length === 0 && /^tasks:/m.test(source.text);
  if (!isRecord(root?.value) || isSoundYaml) return { text: source.text, isAsGiven: source.text === given, repairs };
  const { tasks, ...settings } = root.value;
  const plan: JsonObject = { ...settings, tasks: [tasks ?? []].flat().map(withoutEmptyKeys) };
  const heading = options.goal ? `Goal: ${options.goal}` : 'Written by an agent in a chat.';
  return { text: tidyYaml(plan, heading), isAsGiven: false, repairs };
}

function withoutEmptyKeys(task: Json): Json {
  if (!isRecord(task)) return task;
  const isEmpty = (key: string, value: Json): boolean =>
    value === null || (key === 'depends_on' && Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(task).filter(([key, value]) => !isEmpty(key, value)));
}

/**
 * Writes into the opened folder's `.fanfold/`, whatever the name, and gives the file's path. No file is
 * replaced: it may be a person's plan, and a run reads its plan's agents again when it is resumed.
 */
export async function keepPlan(project: Pick<Project, 'top' | 'folder'>, name: string, text: string): Promise<string> {
  const wanted = join(project.folder, PLANS_FOLDER, `${fileStem(name.replace(PLAN_FILE, ''))}.yaml`);
  if ((await planPath(project, wanted)) !== wanted) {
    throw new FanfoldError('refused', {
      message: `${wanted} leads elsewhere, through a link, and plans are saved only inside ${PLANS_FOLDER}/.`,
      next: 'Give the plan another name, or ask the person to remove the link.',
    });
  }
  return writeNumbered(wanted, text).catch((cause: unknown) => {
    throw notWritten(wanted, cause, `Ask the person to make ${PLANS_FOLDER}/ a folder that may be written to.`);
  });
}
