import type { Agent } from '../../shared/agents/agent.ts';
import { isReadOnly } from '../../shared/agents/describe.ts';
import type { Harness } from '../../shared/agents/harnesses.ts';
import { acp } from './acp/driver.ts';
import { claude } from './claude/driver.ts';
import { codex } from './codex/driver.ts';
import { commandAdapter } from './command.ts';
import type { Adapter, Driver } from './common/adapter.ts';
import type { Call } from './common/call.ts';
import { generic } from './generic/driver.ts';

export const DRIVERS: Record<Harness, Driver> = { codex, claude, acp, generic };

export function adapterFor(call: Call): Adapter {
  return call.kind === 'command' ? commandAdapter(call) : DRIVERS[call.agent.harness].adapter(call);
}

/** Whether the model may run any command, with only the fence to confine it. */
export function needsFence(agent: Omit<Agent, 'env'>): boolean {
  return !isReadOnly(agent) && DRIVERS[agent.harness].runsUnconfined(agent);
}
