import type { Agent } from './agent.ts';

const UNATTENDED =
  'You are working unattended: nobody is watching or can approve anything. ' +
  'Where something is unclear, state your assumptions and go on. ' +
  'Only if you cannot go on at all, end your answer with one line, `BLOCKED: <your question>`, and a person will reply.';

/** What goes through a CLI's system-prompt channel. */
export function instructionsFor(agent: Agent): string {
  return agent.system_prompt ? `${UNATTENDED}\n\n${agent.system_prompt}` : UNATTENDED;
}
