import type { Agent } from './agent.ts';

const UNATTENDED =
  'You are working unattended: nobody can answer a question or approve anything. ' +
  'Where something is unclear, state your assumptions and go on.';

/** What goes through a CLI's system-prompt channel. */
export function instructionsFor(agent: Agent): string {
  return agent.system_prompt ? `${UNATTENDED}\n\n${agent.system_prompt}` : UNATTENDED;
}
