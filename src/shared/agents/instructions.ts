import type { Agent } from './agent.ts';

const UNATTENDED =
  'You are working unattended: nobody is watching or can approve anything. ' +
  'Where something is unclear, state your assumptions and go on. ' +
  'Only if you cannot go on at all, end your answer with one line, `BLOCKED: <your question>`, and a person will reply.';

/** What goes through a CLI's system-prompt channel. */
export function instructionsFor(agent: Agent): string {
  return agent.system_prompt ? `${UNATTENDED}\n\n${agent.system_prompt}` : UNATTENDED;
}

/** A generic agent may be a plain program that takes its prompt as data, so its template has to ask for them. */
export function takesInstructions({ harness, cmd_template }: Agent): boolean {
  return harness !== 'generic' || (cmd_template?.some((word) => word.includes('{instructions}')) ?? false);
}
