import { editAgent } from '../../project/agents/edit-agent.ts';
import { agentHealth } from '../../project/agents/health.ts';
import { listAgents } from '../../project/agents/list-agents.ts';
import { renameAgent } from '../../project/plans/rename-agent.ts';
import type { Handlers } from './desktop.ts';

export const agentsHandlers: Handlers<'agents'> = {
  'agents.list': (_args, { engine, project }) => listAgents(engine.home, project.top),

  async 'agents.save'({ scope, name, keys, env }, { engine, project }) {
    await editAgent(engine.home, project.top, scope, name, { keys, env });
  },

  async 'agents.remove'({ scope, name }, { engine, project }) {
    await editAgent(engine.home, project.top, scope, name, null);
  },

  'agents.rename': ({ name, to }, { engine, project }) => renameAgent(engine.home, project, name, to),

  'agents.health': ({ name, allow }, { engine, project }) => agentHealth(engine.home, project.top, name, allow),
};
