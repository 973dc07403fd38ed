import type { Agent, FenceSettings } from '../../../shared/agents/agent.ts';
import { agentWarnings, describeAgent } from '../../../shared/agents/describe.ts';
import { COMMANDS_UNFENCED } from '../../../shared/agents/fence.ts';
import type { PoolStatus } from '../../../shared/agents/pools.ts';
import { type Problem, toProblem } from '../../../shared/problem.ts';
import { listNames } from '../../../shared/text.ts';
import { gitVersion } from '../../git/repository.ts';
import { probeAgent } from '../../harness/health.ts';
import { needsFence } from '../../harness/registry.ts';
import { userEnvironment } from '../../process/environment.ts';
import { findFence } from '../../process/fence.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { openEngine } from '../../storage/engine.ts';
import { loadAgents, loadForges } from './config.ts';
import { poolStatuses } from './pools.ts';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'error';
  message: string;
  fix?: string;
}

/** Checks git, the data folder, the fence, the config, each agent, forge and pool. It calls no model. */
export async function diagnose(home: string, top: string | undefined): Promise<Diagnosis[]> {
  const { agents, fence, problems } = await loadAgents(home, top);
  await using supervisor = startSupervisor();
  const diagnoseAgent = async (agent: Agent): Promise<Diagnosis[]> => {
    const name = `agent ${agent.name}`;
    const { path, version, problem, payer, warning } = await probeAgent(agent, supervisor, top);
    const found = [describeAgent(agent), version, path, payer && `paid by ${payer.name}`].filter(Boolean).join(' · ');
    const warnings = [...agentWarnings(agent), ...(warning ? [warning] : [])];
    return [
      problem ? failed(name, problem) : { name, status: 'ok', message: found },
      ...warnings.map((message): Diagnosis => ({ name, status: 'warning', message })),
    ];
  };
  return [
    await probe('git', gitVersion),
    await probe('data folder', async () => {
      using engine = await openEngine(home);
      return engine.home;
    }),
    await diagnoseFence(fence, agents),
    ...problems.map(({ file, line, severity, message, fix }) => ({
      name: `${file}:${line}`,
      status: severity,
      message,
      fix,
    })),
    ...(await Promise.all(agents.map(diagnoseAgent))).flat(),
    // A fault in the config has been listed above.
    ...(await diagnoseForges(home).catch(() => [])),
    ...(await poolStatuses(home, top).catch(() => [])).flatMap(diagnosePool),
  ];
}

/** It contacts none of them. */
async function diagnoseForges(home: string): Promise<Diagnosis[]> {
  const [forges, env] = await Promise.all([loadForges(home), userEnvironment()]);
  return forges.flatMap(({ url, token_env: variable }): Diagnosis[] => {
    if (!variable || env[variable]?.trim()) return [];
    const fix = 'Set it before you work with issues and pull requests there.';
    return [{ name: `forge ${url}`, status: 'warning', message: `The variable ${variable} holds no token.`, fix }];
  });
}

/** Its trouble is a warning, since runs on this machine need no pool. */
function diagnosePool({ name: pool, workers, problems }: PoolStatus): Diagnosis[] {
  const name = `pool ${pool}`;
  return [
    ...problems.map((message): Diagnosis => ({ name, status: 'warning', message })),
    ...workers.map((each): Diagnosis => {
      const facts = [
        each.name,
        `${each.busy} of ${each.slots} slots busy`,
        each.version,
        each.agents.join(', ') || 'no agents',
      ];
      return { name, status: 'ok', message: facts.join(' · ') };
    }),
  ];
}

async function diagnoseFence({ fence: isOn = true }: FenceSettings, agents: Agent[]): Promise<Diagnosis> {
  const [name, fence] = ['fence', await findFence()];
  if ('why' in fence) {
    const held = agents.filter((agent) => needsFence(agent) && !agent.fenceWaived).map((agent) => agent.name);
    const effect = held.length > 0 ? `${listNames(held)} will not start, and commands run` : 'Commands run';
    const message = `There is none: ${fence.why}. ${effect} with nothing to keep them out of your repository.`;
    const fix = held.length > 0 ? `${fence.remedy} Or set \`fence: false\` in your own config.yaml.` : fence.remedy;
    return { name, status: held.length > 0 ? 'error' : 'warning', message, fix };
  }
  if (isOn) return { name, status: 'ok', message: fence.file };
  const fix = `${fence.file} works, so remove that from your config.yaml.`;
  return { name, status: 'warning', message: COMMANDS_UNFENCED, fix };
}

async function probe(name: string, check: () => Promise<string>): Promise<Diagnosis> {
  try {
    return { name, status: 'ok', message: await check() };
  } catch (error) {
    return failed(name, toProblem(error));
  }
}

function failed(name: string, { message, next }: Problem): Diagnosis {
  return { name, status: 'error', message, fix: next };
}
