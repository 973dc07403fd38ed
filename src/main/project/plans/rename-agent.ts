import { BUILT_IN } from '../../../shared/agents/resolve.ts';
import { PLAIN_JUDGES } from '../../../shared/plan/checks.ts';
import { renameAgentInPlan, renameDeclaration } from '../../../shared/plan/edit/rename-agent.ts';
import { ID_PATTERN } from '../../../shared/plan/keys.ts';
import type { StoredPlan } from '../../../shared/plan/stored.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { CONFIG_SCOPES, type Renamed } from '../../../shared/window/agents.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { agentsOf, loadConfig } from '../agents/config.ts';
import { prepareEdit } from '../agents/edit-agent.ts';
import { keepUnsaved } from './editor-state.ts';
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

  const files = (await listPlans(home, project)).map(({ file }) => file);
  for (const file of files) {
    const { text, unsaved } = await readStoredPlan(home, project, file).catch((): StoredPlan => ({ text: null }));
    if (![text, unsaved?.text].some((each) => declares(each, to))) continue;
    throw new FanfoldError('bad_input', { message: `${file} has an agent of its own called "${to}".` });
  }

  // All are checked before any is written.
  const writes = await Promise.all(
    CONFIG_SCOPES.map((scope) =>
      prepareEdit(home, project.top, scope, (source) => renameDeclaration(source, from, to)),
    ),
  );
  for (const { write } of writes) await write();

  const renamedIn = (text: string): string =>
    text.includes(from) ? renameAgentInPlan(readSource(text), from, to).text : text;

  /** The file and the unsaved changes each follow, and the changes stay unsaved. Nothing, if neither names the agent. */
  async function renameInPlan(file: string): Promise<keyof Renamed | undefined> {
    const { text: saved, unsaved } = await readStoredPlan(home, project, file);
    const text = saved && renamedIn(saved);
    const kept = unsaved && { text: renamedIn(unsaved.text), saved: unsaved.saved && renamedIn(unsaved.saved) };
    if (text === saved && kept?.text === unsaved?.text) return undefined;
    if (text && text !== saved && (await savePlan(home, project, file, { text, saved })).changed) return 'left';
    if (kept) keepUnsaved(home, project, file, kept);
    return 'changed';
  }

  const renamed: Renamed = { changed: [], left: [] };
  for (const file of files) {
    const outcome = await renameInPlan(file).catch(() => 'left' as const);
    if (outcome) renamed[outcome].push(file);
  }
  return renamed;
}

function declares(plan: string | null | undefined, name: string): boolean {
  return Boolean(plan?.includes(name) && agentsOf(readSource(plan))?.entries?.has(name));
}
