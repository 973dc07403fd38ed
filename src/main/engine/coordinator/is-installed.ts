import type { Agent } from '../../../shared/agents/agent.ts';
import { findExecutable } from '../../process/environment.ts';

/** Whether the agent's program is there. Nothing is run to find out. */
export async function isInstalled({ bin, cmd_template, harness, env }: Agent): Promise<boolean> {
  return (await findExecutable(bin ?? cmd_template?.[0] ?? harness, env.PATH)) !== undefined;
}
