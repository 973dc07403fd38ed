import { basename, resolve } from 'node:path';
import type { ValidatedPlan } from '../../../shared/plan/validate.ts';
import { toProblem } from '../../../shared/problem.ts';
import { USER_FILE, validateConfigFile } from '../agents/config.ts';
import { loadPlanFile, type PlanFileOptions } from './plan-file.ts';

/** Every problem of a plan or, going by its name, a config file. One that cannot be read has that problem. */
export async function validateFile(file: string, options: PlanFileOptions): Promise<Omit<ValidatedPlan, 'agents'>> {
  const nothing = { plan: undefined, waves: [], stuck: [] };
  const scope = /\.flow\.(ya?ml|json)$/i.test(file) ? 'project' : basename(file) === USER_FILE ? 'user' : undefined;
  try {
    if (!scope) return await loadPlanFile(file, options);
    return { ...nothing, problems: await validateConfigFile(options.home, resolve(file), scope) };
  } catch (error) {
    const { message, next } = toProblem(error);
    return { ...nothing, problems: [{ severity: 'error', file, line: 1, message, fix: next }] };
  }
}
