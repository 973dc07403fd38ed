import { type Agent, agentNamed } from '../../../shared/agents/agent.ts';
import type { AgentSettings } from '../../../shared/agents/layer.ts';
import { resolveAgents } from '../../../shared/agents/resolve.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { HealthReport } from '../../../shared/window/agents.ts';
import { programOf } from '../../harness/generic.ts';
import { probeAgent } from '../../harness/health.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { hashOf } from '../../storage/hash.ts';
import { configPath, loadConfig } from './config.ts';

/** An ACP agent is checked by running its whole command. */
function choosesCommand({ bin, env = {}, harness, cmd_template, args }: AgentSettings, agent: Agent): boolean {
  return Boolean(bin || Object.keys(env).length > 0 || (agent.harness === 'acp' && (harness || cmd_template || args)));
}

/** A command or an `env` from the repository is run only with `allow`, the fingerprint of what the person was shown. */
export async function agentHealth(home: string, top: string, name: string, allow?: string): Promise<HealthReport> {
  const { layers, installed } = await loadConfig(home, top);
  const { agents } = resolveAgents(layers, installed);
  const agent = agentNamed(agents, name);

  const isFromProject = layers
    .filter(({ file }) => file !== configPath(home, top, 'user'))
    .flatMap((layer) => layer.agents)
    .some((entry) => entry.name === name && choosesCommand(entry.settings, agent));
  const command = [
    programOf(agent),
    ...(agent.harness === 'acp' ? [...(agent.cmd_template ?? []).slice(1), ...agent.args] : []),
  ];
  const fingerprint = hashOf([command, agent.env]);
  // A generic agent is only looked for, never run.
  if (isFromProject && agent.harness !== 'generic' && allow !== fingerprint) {
    const variables = Object.keys(agent.env).map((variable) => `${variable}=…`);
    return { status: 'held', command: [...variables, formatCommand(command)].join(' '), fingerprint };
  }

  await using supervisor = startSupervisor();
  const { path, version, problem, payer, warning } = await probeAgent(agent, supervisor);
  return problem ? { status: 'faulty', problem } : { status: 'ready', path, version, payer, warning };
}
