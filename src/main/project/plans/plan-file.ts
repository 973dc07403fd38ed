import { basename, dirname, resolve } from 'node:path';
import { inspectPlan, type ValidatedPlan } from '../../../shared/plan/validate.ts';
import { toProblem } from '../../../shared/problem.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { USER_FILE } from '../../storage/data-folder.ts';
import { digest } from '../../storage/hash.ts';
import { readTextFile } from '../../storage/text-file.ts';
import { loadConfig, resolveBin, validateConfigFile } from '../agents/config.ts';
import { schemaProblem } from './answer-schema.ts';

export interface PlanFileOptions {
  home: string;
  /** The repository, if there is one. */
  top?: string;
  args?: Record<string, string>;
  maxTasks?: number;
  maxTokens?: number;
}

export interface LoadedPlan extends ValidatedPlan {
  /** Of its text. */
  digest: string;
  /** The agents that it defines or adjusts. */
  ownAgents: string[];
  /** It has `fence: false` or `writable` at its top. */
  opensFence: boolean;
  /** The commands that it has from the project's config. */
  inherited: ('setup' | 'verify')[];
}

/** Reads a plan and checks it against the config files, whose problems are included. */
export async function loadPlanFile(file: string, options: PlanFileOptions): Promise<LoadedPlan> {
  return loadPlanText((await readTextFile(file)).text, file, options);
}

/** The same for a text that may not be in `file` yet. */
export async function loadPlanText(text: string, file: string, options: PlanFileOptions): Promise<LoadedPlan> {
  const { home, top, args, maxTasks, maxTokens } = options;
  const settings = { ...(await loadConfig(home, top)), file, top, args, maxTasks, maxTokens };
  const { agents, draft, ...validated } = inspectPlan(readSource(text), settings, schemaProblem);
  const folder = top ?? dirname(resolve(file));
  return {
    ...validated,
    agents: agents.map((agent) => resolveBin(agent, folder)),
    digest: digest(text),
    ownAgents: draft?.agents.map(({ name }) => name) ?? [],
    opensFence: draft?.settings.fence === false || draft?.settings.writable !== undefined,
    inherited: (['setup', 'verify'] as const).filter(
      (key) => settings.defaults[key] && draft?.settings[key] === undefined,
    ),
  };
}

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
