// What going on with a run would execute that the run did not start with.

import { readFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../../shared/agents/agent.ts';
import { mergeFence } from '../../../shared/agents/fence.ts';
import { DEFAULT_AGENT } from '../../../shared/plan/plan.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import type { PlannedCommand } from '../../../shared/plan/stored.ts';
import type { Project } from '../../../shared/project.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { Engine } from '../../storage/engine.ts';
import { hashOf } from '../../storage/hash.ts';
import { acceptedCommands } from '../plans/editor-state.ts';
import { settingsToResumeWith } from '../runs/resume-agents.ts';
import { commandsOfAgent, commandsOfFence, commandsOfRun } from './plan-commands.ts';
import type { FoundCommand } from './settings-commands.ts';
import { waiverQuestion } from './waive-fence.ts';

const FENCE = 'The fence';

/**
 * A plan's own commands are stored with its run, and its clones start from its snapshot. That leaves its agents, a
 * script's file and, for a redo or a task in place, the project's settings as they are now.
 */
export async function commandsToGoOn(
  engine: Engine,
  project: Project,
  run: Run,
  isRedo: boolean,
): Promise<PlannedCommand[]> {
  // Its owner goes on with what it has.
  if (run.status === 'running' && !isRedo) return [];
  const { source, agents: before } = run.info;
  const { agents, fence } = await settingsToResumeWith(engine, run);
  const called = source.kind === 'plan' ? agentsCalledBy(specsOf(run), agents, run.info.settings) : agents;
  const used = agents.filter((agent) => called.includes(agent) || (isRedo && agent.name === DEFAULT_AGENT));

  // The values of `env` are not stored with a run, so only the window's own record can tell that they changed.
  const hasRecord = acceptedCommands(engine.home, project).size > 0;
  const lineOf = (agent: Agent): string | undefined => commandsOfAgent(agent)[0]?.command;
  const unchanged = used.filter((agent) => {
    const was = before.find(({ name }) => name === agent.name);
    if (!was || (hasRecord && was.env.length > 0)) return false;
    return lineOf({ ...was, env: Object.fromEntries(was.env.map((name) => [name, ''])) }) === lineOf(agent);
  });

  const readsTree = isRedo || specsOf(run).some(({ kind, isolation }) => kind === 'agent' && isolation === 'none');
  const script = await changedScript(project, run);
  const isAsBefore = isDeepStrictEqual(fence, mergeFence([run.info.settings]));
  const commands = await commandsOfRun(engine.home, project, used, [
    ...script,
    [FENCE, isAsBefore ? [] : commandsOfFence(fence)],
  ]);
  const asked = commands.flatMap((each) => {
    if (each.source === FENCE) return each;
    if (each.source !== 'Agents') return readsTree || script.length > 0 ? each : [];
    return { ...each, accepted: each.accepted || unchanged.some(({ name }) => name === each.purpose) };
  });
  return [...(await waiverQuestion(used)), ...asked];
}

async function changedScript({ folder }: Project, { info: { source } }: Run): Promise<[string, FoundCommand[]][]> {
  if (source.kind !== 'script' || !source.file) return [];
  // Resuming says what is wrong with a file that cannot be read.
  const hash = await readFile(source.file, 'utf8').then(hashOf, () => source.hash);
  if (hash === source.hash) return [];
  const file = relative(folder, source.file);
  return [[file, [{ purpose: 'script', command: `# ${file} has changed since this run started.`, hidden: hash }]]];
}
