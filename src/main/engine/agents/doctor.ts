import type { Agent } from '../../../shared/agents/agent.ts';
import { agentWarnings, describeAgent } from '../../../shared/agents/describe.ts';
import { toProblem } from '../../../shared/problem.ts';
import { gitVersion } from '../../git/repository.ts';
import { probeAgent } from '../../harness/health.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { openEngine } from '../engine.ts';
import { loadAgents } from './config.ts';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'error';
  message: string;
  fix?: string;
}

/** Checks git, the data folder, the config and each agent. It calls no model. */
export async function diagnose(home: string, top: string | undefined): Promise<Diagnosis[]> {
  const { agents, problems } = await loadAgents(home, top);
  await using supervisor = startSupervisor();
  const diagnoseAgent = async (agent: Agent): Promise<Diagnosis[]> => {
    const name = `agent ${agent.name}`;
    const { path, version, problem } = await probeAgent(agent, supervisor);
    const found = [describeAgent(agent), version, path].filter(Boolean).join(' · ');
    return [
      problem
        ? { name, status: 'error', message: problem.message, fix: problem.next }
        : { name, status: 'ok', message: found },
      ...agentWarnings(agent).map((message): Diagnosis => ({ name, status: 'warning', message })),
    ];
  };
  return [
    await probe('git', gitVersion),
    await probe('data folder', async () => {
      using engine = await openEngine(home);
      return engine.home;
    }),
    ...problems.map(({ file, line, severity, message, fix }) => ({
      name: `${file}:${line}`,
      status: severity,
      message,
      fix,
    })),
    ...(await Promise.all(agents.map(diagnoseAgent))).flat(),
  ];
}

async function probe(name: string, check: () => Promise<string>): Promise<Diagnosis> {
  try {
    return { name, status: 'ok', message: await check() };
  } catch (error) {
    const { message, next } = toProblem(error);
    return { name, status: 'error', message, fix: next };
  }
}
