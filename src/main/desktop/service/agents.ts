import { HOSTS } from '../../../shared/compaction.ts';
import type { Scope } from '../../../shared/scope.ts';
import { type Setting, thisFanfold } from '../../compaction/install/hosts.ts';
import { changeHost, hostState } from '../../compaction/install/install.ts';
import { readDetections } from '../../compaction/log.ts';
import { allowPool } from '../../pool/consent.ts';
import { editAgent, saveAgent } from '../../project/agents/edit-agent.ts';
import { agentHealth } from '../../project/agents/health.ts';
import { listAgents } from '../../project/agents/list-agents.ts';
import { poolNamed, poolStatuses } from '../../project/agents/pools.ts';
import { renameAgent } from '../../project/plans/rename-agent.ts';
import type { Desktop, Handlers } from './desktop.ts';

const MOST_DETECTIONS = 10;

function settingFor(scope: Scope, { project }: Desktop): Setting {
  return thisFanfold(scope === 'project' ? project.top : undefined);
}

export const agentsHandlers: Handlers<'agents' | 'hosts' | 'pools'> = {
  'agents.list': (_args, { engine, project }) => listAgents(engine.home, project.top),

  'agents.save': async ({ scope, name, ...changes }, { engine, project }) => ({
    reached: await saveAgent(engine.home, project.top, scope, name, changes),
  }),

  async 'agents.unsaved'({ names }, desktop) {
    desktop.unsavedAgents = names;
  },

  async 'agents.remove'({ scope, name }, { engine, project }) {
    await editAgent(engine.home, project.top, scope, name, null);
  },

  'agents.rename': ({ name, to }, { engine, project }) => renameAgent(engine.home, project, name, to),

  'agents.health': ({ name, allow }, { engine, project }) =>
    agentHealth(engine.home, project.top, name, allow, project.folder),

  'pools.list': (_args, { engine, project }) => poolStatuses(engine.home, project.top),
  async 'pools.allow'({ name }, { engine, project }) {
    await allowPool(engine.home, project.top, await poolNamed(engine.home, name));
  },
  'hosts.list': ({ scope }, desktop) => Promise.all(HOSTS.map((host) => hostState(settingFor(scope, desktop), host))),

  'hosts.change': ({ host, scope, action }, desktop) => changeHost(settingFor(scope, desktop), host, action),

  'hosts.detections': (_args, { engine, project }) => readDetections(engine.home, project.top, MOST_DETECTIONS),
};
