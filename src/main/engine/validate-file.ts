import { basename, resolve } from 'node:path';
import type { CheckedPlan } from '../../shared/plan/check.ts';
import { toProblem } from '../../shared/problem.ts';
import { checkConfigFile, USER_FILE } from './config.ts';
import { loadPlanFile, type PlanFileOptions } from './plan-file.ts';

/** Every problem of a plan or, going by its name, a config file. One that cannot be read has that problem. */
export async function validateFile(file: string, options: PlanFileOptions): Promise<Omit<CheckedPlan, 'agents'>> {
  const nothing = { plan: undefined, waves: [], stuck: [] };
  const owner = /\.flow\.(ya?ml|json)$/i.test(file) ? 'project' : basename(file) === USER_FILE ? 'user' : undefined;
  try {
    if (!owner) return await loadPlanFile(file, options);
    return { ...nothing, problems: await checkConfigFile(options.home, resolve(file), owner) };
  } catch (error) {
    const { message, next } = toProblem(error);
    return { ...nothing, problems: [{ severity: 'error', file, line: 1, message, fix: next }] };
  }
}
