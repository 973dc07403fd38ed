// What a run would reuse, told from the two plans before anything runs. The run itself goes by leaf identity alone.

import { realpath } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Agent, PublicAgent } from '../../../shared/agents/agent.ts';
import { plural } from '../../../shared/format.ts';
import { computeWaves } from '../../../shared/graph/schedule.ts';
import type { AgentTask, Command, Plan, Task } from '../../../shared/plan/plan.ts';
import { referencesIn } from '../../../shared/plan/template.ts';
import { membersOf } from '../../../shared/run/model/graph.ts';
import { leavesOf } from '../../../shared/run/model/select.ts';
import { isStale } from '../../../shared/run/model/stale.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { isGroup, problemOf } from '../../../shared/run/model/task.ts';
import { finishedAttempt } from '../../../shared/run/rules/past-attempts.ts';
import type { Forecast, TaskForecast } from '../../../shared/run/views/forecast.ts';
import type { RunSummary } from '../../../shared/run/views/summary.ts';
import { listNames } from '../../../shared/text.ts';
import type { Engine } from '../../storage/engine.ts';
import { loadPlanFile } from '../plans/plan-file.ts';
import { invalidPlan } from '../plans/plan-problems.ts';
import { agentIdentity } from './agent-identity.ts';
import { agentsToReuseWith, checkReusable, gainsNetwork } from './reusable.ts';
import { changedVariables, type VariablesTest } from './variables.ts';

type Prediction = Omit<TaskForecast, 'id'>;
type Keys = Partial<Omit<AgentTask, 'kind'> & { run: Command; approval: string }>;

const WORK_KEYS = ['prompt', 'run', 'role', 'schema', 'isolation', 'continue', 'best_of'] as const;
const CHECK_KEYS = ['verify', 'review', 'judge'] as const;
const INPUT_KEYS = ['depends_on', 'for_each', 'when', 'retries'] as const;

/** The newest of `runs` that ran the plan at the real path `file`. */
export async function lastRunOf(runs: readonly RunSummary[], file: string): Promise<string | undefined> {
  for (const { id, planFile } of runs) {
    if (planFile && (await realpath(planFile).catch(() => undefined)) === file) return id;
  }
  return undefined;
}

export async function forecastReuse({ home }: Engine, earlier: Run, file: string): Promise<Forecast> {
  const { id: runId, project: top } = earlier.info;
  checkReusable(earlier, top);
  const { plan, agents, problems } = await loadPlanFile(file, { home, top });
  if (!plan) throw invalidPlan(file, problems);
  const tasks = forecastTasks(
    earlier,
    plan,
    agentsToReuseWith(earlier, agents),
    await changedVariables(home, earlier, agents),
  );
  return { runId, createdAt: earlier.createdAt, tasks };
}

export function forecastTasks(
  earlier: Run,
  plan: Plan,
  agents: readonly Agent[],
  hasOtherVariables: VariablesTest = () => false,
): TaskForecast[] {
  const byId = new Map(plan.tasks.map((task) => [task.id, task]));
  const predictions = new Map<string, Prediction>();
  /** For each task whose result may differ, the changed tasks that this goes back to. */
  const causes = new Map<string, string[]>();
  for (const task of computeWaves(plan.tasks).waves.flatMap((wave) => wave.flatMap((id) => byId.get(id) ?? []))) {
    const own = ownChange(earlier, plan, agents, task, hasOtherVariables);
    const before = [...new Set(task.depends_on.flatMap((id) => causes.get(id) ?? []))];
    const inherited = before.length > 0 && mayRun(`If the result of ${listNames(before, 3)} changes`);
    const reused: Prediction = {
      outlook: 'reused',
      reason: earlier.tasks.get(task.id)?.stage === 'omitted' ? 'Skipped again' : '',
    };
    predictions.set(task.id, task.kind === 'approval' ? willRun('Asks you again') : (own ?? (inherited || reused)));
    causes.set(task.id, own && task.kind !== 'approval' ? [task.id] : before);
  }
  return plan.tasks.flatMap(({ id }) => {
    const prediction = predictions.get(id);
    return prediction ? { id, ...prediction } : [];
  });
}

const willRun = (reason: string): Prediction => ({ outlook: 'will_run', reason });
const mayRun = (reason: string): Prediction => ({ outlook: 'may_run', reason });

/** Why the task itself is not what it was, whatever comes before it. */
function ownChange(
  earlier: Run,
  plan: Plan,
  agents: readonly Agent[],
  task: Task,
  hasOtherVariables: VariablesTest,
): Prediction | undefined {
  const { settings, contextLimit, agents: earlierAgents } = earlier.info;
  const state = earlier.tasks.get(task.id);

  if (!state || state.spec.call) return willRun('New');
  const [was, now]: [Keys, Keys] = [state.spec, task];
  const withArgs = (keys: Keys, key: keyof Keys, { args }: Pick<Plan, 'args'>): unknown => {
    const texts = [keys[key]].flat().filter((each) => typeof each === 'string');
    return [keys[key], referencesIn(texts, new Set()).map(({ path: [name] }) => (name ? args[name] : args))];
  };
  const changed = (keys: readonly (keyof Keys)[]): keyof Keys | undefined =>
    keys.find((key) => !isSame(withArgs(was, key, earlier.info), withArgs(now, key, plan)));
  const identityOf = (list: readonly (Agent | PublicAgent)[], name: string | undefined): unknown =>
    list.filter((agent) => agent.name === name).map(agentIdentity);

  const input = changed(INPUT_KEYS);
  const members = membersOf(earlier, state).filter(({ stage }) => stage !== 'omitted');
  // It was omitted, or its list was empty, so only a change to its inputs can make it run.
  if (members.length === 0 && !problemOf(state) && !isStale(earlier, state) && state.stage !== 'pending') {
    return input ? mayRun(`Its ${input} changed`) : undefined;
  }
  const work = changed(WORK_KEYS);
  if (work) return willRun(`Its ${work === 'run' ? 'command' : work} changed`);
  if (!isSame(identityOf(earlierAgents, was.agent), identityOf(agents, now.agent))) return willRun('Its agent changed');
  const leaves = members.flatMap((member) => leavesOf(earlier, member));
  const outdated = leaves.find((leaf) => finishedAttempt(leaf) && hasOtherVariables(leaf));
  if (outdated) return willRun(`The variables of ${outdated.agent} changed`);
  if (gainsNetwork(earlier, state, agents)) return willRun('It may use the network now');
  if (task.isolation === 'worktree' && !isSame(settings.setup, plan.setup)) return willRun('The setup changed');
  const check = changed(CHECK_KEYS);
  if (check) return now[check] ? willRun(`Its ${check} changed; its work is kept`) : mayRun(`Its ${check} is gone`);
  const others = new Set(leaves.flatMap(({ agent }) => agent ?? []));
  const other = [...others].find((name) => !isSame(identityOf(earlierAgents, name), identityOf(agents, name)));
  if (other !== undefined && other !== was.agent) return willRun(`The agent ${other} changed`);

  const unfinished = members.filter((member) => member.stage !== 'done' || isStale(earlier, member)).length;
  if (unfinished > 0 && isGroup(state))
    return willRun(`${plural(unfinished, 'item')} of ${members.length} did not finish`);
  if (isStale(earlier, state) || state.stage !== 'done')
    return willRun(isStale(earlier, state) ? 'It is stale' : 'It did not finish');
  if (input) return mayRun(`Its ${input} changed`);
  if (settings.base !== plan.base) return mayRun('The base changed');
  const readsAnswers = task.kind === 'agent' && task.depends_on.length > 0;
  return readsAnswers && contextLimit !== plan.context_limit ? mayRun('The context_limit changed') : undefined;
}

/** One side has been through the journal, which drops what is undefined. */
function isSame(stored: unknown, current: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([stored])), JSON.parse(JSON.stringify([current])));
}
