import type { Agent } from '../../../shared/agents/agent.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { remedy } from '../../../shared/remedy.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { agentNameOf } from '../../../shared/run/model/task.ts';
import { lacksNetwork } from '../../../shared/run/rules/revisions.ts';
import { hashOf } from '../../storage/hash.ts';
import { agentIdentity, knownAs } from './agent-identity.ts';

/** Throws unless a run in the repository `project` can reuse `earlier`. */
export function checkReusable(earlier: Run, project: string): void {
  const { id } = earlier.info;
  if (earlier.info.project !== project) {
    throw new FanfoldError('bad_input', {
      message: `Run ${id} is of another repository, ${earlier.info.project}.`,
      ...remedy({ kind: 'list_runs' }),
    });
  }
  if (earlier.status === 'running') {
    throw new FanfoldError('refused', {
      message: `Run ${id} is still running, so what it has under way would be paid for twice.`,
      ...remedy({ kind: 'wait_or_stop', runId: id }),
    });
  }
}

/** An agent that differs from the earlier run's only in its network is the same agent, and keeps its finished work. */
export function agentsToReuseWith({ info }: Run, agents: readonly Agent[]): Agent[] {
  const apartFromNetwork = (agent: Omit<Agent, 'env'>): string =>
    hashOf(agentIdentity({ ...agent, network: undefined, identity: undefined }));
  return agents.map((now) => {
    const was = info.agents.find(({ name }) => name === now.name);
    return was && apartFromNetwork(was) === apartFromNetwork(now) ? knownAs(was, now) : now;
  });
}

/** The task failed to reach the network, and its agent has it now, so its earlier result should not be reused. */
export function gainsNetwork(
  earlier: Run,
  task: TaskState | undefined,
  agents: readonly Omit<Agent, 'env'>[],
): boolean {
  if (!task || !lacksNetwork(earlier, task)) return false;
  return agents.some(({ name, network }) => name === agentNameOf(task) && network);
}
