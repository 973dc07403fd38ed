import type { Agent } from './agent.ts';
import { HARNESSES } from './harnesses.ts';

const UNATTENDED =
  'You are working unattended: nobody is watching or can approve anything. ' +
  'Where something is unclear, state your assumptions and go on. ' +
  'Only if you cannot go on at all, end your answer with one line, `BLOCKED: <your question>`, and a person will reply. ' +
  'If you notice further work that is outside your task, do not do it. You may end your answer with a line for each piece, `PROPOSE: <a prompt that stands alone>`.';

/** The text that is added to a CLI's system prompt. */
export function instructionsFor(agent: Agent): string {
  return agent.system_prompt ? `${UNATTENDED}\n\n${agent.system_prompt}` : UNATTENDED;
}

/** A plain program may treat its prompt as data, so it gets instructions only if its template has {instructions}. */
export function takesInstructions({ harness, cmd_template }: Agent): boolean {
  return !HARNESSES[harness].isPlainProgram || (cmd_template?.some((word) => word.includes('{instructions}')) ?? false);
}
