import type { Agent } from '../../shared/agents/agent.ts';
import { agentWarnings, describeAgent } from '../../shared/agents/describe.ts';
import { toProblem } from '../../shared/problem.ts';
import { gitVersion } from '../git/repository.ts';
import { checkAgent } from '../harness/health.ts';
import { startSupervisor } from '../process/supervisor.ts';
import { loadAgents } from './config.ts';
import { openEngine } from './engine.ts';

export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'error';
  message: string;
  fix?: string;
}

/** Checks git, the data folder, the config and each agent. It calls no model. */
export async function runChecks(home: string, top: string | undefined): Promise<Check[]> {
  const { agents, problems } = await loadAgents(home, top);
  await using supervisor = startSupervisor();
  const agentChecks = async (agent: Agent): Promise<Check[]> => {
    const name = `agent ${agent.name}`;
    const { path, version, problem } = await checkAgent(agent, supervisor);
    const found = [describeAgent(agent), version, path].filter(Boolean).join(' · ');
    return [
      problem
        ? { name, status: 'error', message: problem.message, fix: problem.next }
        : { name, status: 'ok', message: found },
      ...agentWarnings(agent).map((message): Check => ({ name, status: 'warning', message })),
    ];
  };
  return [
    await attempt('git', gitVersion),
    await attempt('data folder', async () => {
      using engine = await openEngine(home);
      return engine.home;
    }),
    ...problems.map(({ file, line, severity, message, fix }) => ({
      name: `${file}:${line}`,
      status: severity,
      message,
      fix,
    })),
    ...(await Promise.all(agents.map(agentChecks))).flat(),
  ];
}

async function attempt(name: string, check: () => Promise<string>): Promise<Check> {
  try {
    return { name, status: 'ok', message: await check() };
  } catch (error) {
    const { message, next } = toProblem(error);
    return { name, status: 'error', message, fix: next };
  }
}
