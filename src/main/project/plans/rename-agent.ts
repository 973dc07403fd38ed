import { BUILT_IN } from '../../../shared/agents/resolve.ts';
import { PLAIN_JUDGES } from '../../../shared/plan/checks.ts';
import { renameAgentInPlan, renameDeclaration } from '../../../shared/plan/edit/rename-agent.ts';
import { ID_PATTERN } from '../../../shared/plan/keys.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { SCOPES } from '../../../shared/scope.ts';
import type { Renamed } from '../../../shared/window/agents.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { loadConfig } from '../agents/config.ts';
import { prepareEdit } from '../agents/edit-agent.ts';
import { listPlans, readStoredPlan, savePlan } from './plan-storage.ts';

/** In each config file that declares it, and then in the project's plans. */
export async function renameAgent(home: string, project: Project, from: string, to: string): Promise<Renamed> {
  const { layers } = await loadConfig(home, project.top);
  const declaring = layers.filter(({ agents }) => agents.some(({ name }) => name === from));
  const taken = [...BUILT_IN, ...layers.flatMap(({ agents }) => agents.map(({ name }) => name))];
  const refusal = [
    BUILT_IN.includes(from) && `"${from}" is built in, and keeps its name.`,
    declaring.length === 0 && `No config file has an agent called "${from}".`,
    !ID_PATTERN.test(to) && 'Use only letters, digits, - and _.',
    taken.includes(to) && `There is an agent called "${to}" already.`,
    PLAIN_JUDGES.includes(to) && `In a plan, "judge: ${to}" means something else.`,
  ].find(Boolean);
  if (refusal) throw new FanfoldError('bad_input', { message: refusal });

  // Both are checked before either is written.
  const writes = await Promise.all(
    SCOPES.map((scope) => prepareEdit(home, project.top, scope, (source) => renameDeclaration(source, from, to))),
  );
  for (const { write } of writes) await write();

  /** Nothing, if the plan does not name the agent. One with unsaved changes is the person's to edit. */
  async function renameInPlan(file: string): Promise<keyof Renamed | undefined> {
    const { text: saved, unsaved } = await readStoredPlan(home, project, file);
    const before = unsaved?.text ?? saved ?? '';
    if (!before.includes(from)) return undefined;
    const { text } = renameAgentInPlan(readSource(before), from, to);
    if (text === before) return undefined;
    return unsaved || (await savePlan(home, project, file, { text, saved })).changed ? 'left' : 'changed';
  }

  const renamed: Renamed = { changed: [], left: [] };
  for (const { file } of await listPlans(home, project)) {
    const outcome = await renameInPlan(file).catch(() => 'left' as const);
    if (outcome) renamed[outcome].push(file);
  }
  return renamed;
}
