import { agentNamed, programOf } from '../../../shared/agents/agent.ts';
import type { AgentSettings } from '../../../shared/agents/layer.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { HealthReport } from '../../../shared/window/agents.ts';
import { probeAgent, projectFilesOf } from '../../harness/health.ts';
import { DRIVERS } from '../../harness/registry.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { hashOf } from '../../storage/hash.ts';
import { configPath, loadAgents } from './config.ts';

function choosesCommand({ bin, env = {}, harness, cmd_template, args }: AgentSettings, withArgs: boolean): boolean {
  return Boolean(bin || Object.keys(env).length > 0 || (withArgs && (harness || cmd_template || args)));
}

/** A command or an `env` from the repository is run only with `allow`, the fingerprint of what the person was shown. */
export async function agentHealth(
  home: string,
  top: string,
  name: string,
  allow?: string,
  folder = top,
): Promise<HealthReport> {
  const { layers, agents } = await loadAgents(home, top);
  const agent = agentNamed(agents, name);
  const { healthCheck } = DRIVERS[agent.harness];
  // Opening a session runs the whole command, and not only the program.
  const withArgs = healthCheck === 'open-session';

  const isChosenByProject = layers
    .filter(({ file }) => file === configPath(home, top, 'project'))
    .flatMap((layer) => layer.agents)
    .some((entry) => entry.name === name && choosesCommand(entry.settings, withArgs));
  const isFromProject = isChosenByProject || projectFilesOf(agent, folder).length > 0;
  const command = [programOf(agent), ...(withArgs ? [...(agent.cmd_template ?? []).slice(1), ...agent.args] : [])];
  const fingerprint = hashOf([command, agent.env]);
  if (isFromProject && healthCheck !== 'find-program' && allow !== fingerprint) {
    const variables = Object.keys(agent.env).map((variable) => `${variable}=…`);
    return { status: 'held', command: [...variables, formatCommand(command)].join(' '), fingerprint };
  }

  await using supervisor = startSupervisor();
  const { path, version, problem, payer, warning } = await probeAgent(agent, supervisor, folder);
  return problem ? { status: 'faulty', problem } : { status: 'ready', path, version, payer, warning };
}
