import type { ErrorCode, Problem } from '../../shared/problem.ts';

/** The engine words a next step for the terminal. In the window these have a button. */
const BUTTONS: Partial<Record<ErrorCode, string>> = {
  budget: 'Press Raise budget in the Run view to go on.',
  review: 'Its work is kept. Press Resume for more rounds, or send its agent a message.',
  agent_error: 'Read its transcript, and check the agent on the Agents page.',
};

export function adviceFor({ code, next }: Problem): string | undefined {
  return next?.includes('fanfold ') ? (BUTTONS[code] ?? next) : next;
}
