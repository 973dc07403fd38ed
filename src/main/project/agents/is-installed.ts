import { type Agent, programOf } from '../../../shared/agents/agent.ts';
import { findExecutable } from '../../process/environment.ts';

/** Whether the agent's program is there. Nothing is run to find out. */
export async function isInstalled(agent: Agent): Promise<boolean> {
  return (await findExecutable(programOf(agent), agent.env.PATH)) !== undefined;
}
