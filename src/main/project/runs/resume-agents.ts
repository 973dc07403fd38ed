import type { Agent, FenceSettings, PublicAgent } from '../../../shared/agents/agent.ts';
import { soundAgents } from '../../../shared/agents/faults.ts';
import { mergeFence } from '../../../shared/agents/fence.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { agentNameOf } from '../../../shared/run/model/task.ts';
import { tokensOf } from '../../../shared/spend.ts';
import type { Engine } from '../../storage/engine.ts';
import { loadAgents } from '../agents/config.ts';
import { loadPlanFile } from '../plans/plan-file.ts';
import { knownAs } from './agent-identity.ts';

/**
 * An agent that has spent nothing in this run is taken as configured now, so that a wrong setting can be
 * mended. One that has spent something keeps the settings that go into leaf ids, or its finished leaves would run again.
 * It takes only its program, limits and permissions as they are now.
 */
export async function settingsToResumeWith(
  engine: Engine,
  run: Run,
  byCoordinator = false,
): Promise<{ agents: Agent[]; fence: FenceSettings }> {
  const { source, project: top, agents: stored, coordinator } = run.info;
  // The run has its own budget by now, so the file's is no reason to pass over its agents.
  const options = { home: engine.home, top, args: asTyped(run.info.args), maxTokens: Infinity };
  const file = source.kind === 'plan' ? source.file : undefined;
  const loaded = file ? await loadPlanFile(file, options).catch(() => undefined) : undefined;
  // Otherwise an edit of the file would bring in programs that no person has approved.
  const isVouchedFor = coordinator ? coordinator.planDigest === loaded?.digest : !byCoordinator;
  const planned = isVouchedFor ? loaded : undefined;
  const config = await loadAgents(engine.home, top);
  // A script that started without an agent, because of its errors, does not get it by a resume.
  const sound = new Set(
    soundAgents(
      config.agents,
      config.problems.filter(({ agent }) => agent),
    ),
  );
  const faulty = new Set(config.agents.filter((agent) => !sound.has(agent)).map(({ name }) => name));
  const isKnown = ({ name }: Agent): boolean => !faulty.has(name) || stored.some((was) => was.name === name);
  const current = new Map((planned ?? config).agents.filter(isKnown).map((agent) => [agent.name, agent]));
  // Without the plan file, its own layer of settings is known only from the journal.
  const complete = file === undefined || planned?.plan !== undefined;
  const used = new Set(
    [...run.leaves.values()].flatMap((leaf) =>
      // The leaf's id is made from its own agent, whoever did the work.
      leaf.attempts.flatMap(({ agent, spend, problem }) =>
        tokensOf(spend) > 0 || !problem ? [leaf.agent, agent] : [],
      ),
    ),
  );
  const needed = new Set([...run.tasks.values()].flatMap((task) => (task.stage === 'done' ? [] : [agentNameOf(task)])));

  for (const was of stored) {
    const now = current.get(was.name);
    if (complete && now && !used.has(was.name)) continue;
    if (complete && now?.harness === was.harness) {
      const { bin, env, timeout_s, reserve_tokens, max_parallel, price, fallback } = now;
      const { network, allowed_tools, skip_permissions, fence, writable, fenceWaived } = now;
      const access = { network, allowed_tools, skip_permissions, fence, writable, fenceWaived };
      const updated = { ...was, bin, env, timeout_s, reserve_tokens, max_parallel, price, fallback, ...access };
      current.set(was.name, knownAs(was, updated));
    } else {
      current.set(was.name, { ...was, env: lookUpEnv(was, now, needed.has(was.name)) });
    }
  }
  const fence = planned?.plan ?? (complete ? config.fence : run.info.settings);
  return { agents: [...current.values()], fence: mergeFence([fence]) };
}

/** A plan whose args have no default is valid only with them. */
export function asTyped(args: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

function lookUpEnv(was: PublicAgent, now: Agent | undefined, needed: boolean): Record<string, string> {
  const values = was.env.map((name) => ({ name, value: now?.env[name] ?? process.env[name] }));
  const missing = values.flatMap(({ name, value }) => (value === undefined ? name : []));
  if (needed && missing.length > 0) {
    throw new FanfoldError('refused', {
      message: `Agent "${was.name}" needs ${missing.join(', ')}. Values of \`env\` are never stored, and no file sets them now.`,
      next: 'Put back the plan or config that set them, or export them, and resume again.',
    });
  }
  return Object.fromEntries(values.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])));
}
