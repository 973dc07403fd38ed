/** One finding of the validator, in a plan or a config file. */
export interface PlanProblem {
  severity: 'error' | 'warning';
  message: string;
  fix?: string;
  file?: string;
  /** From 1. */
  line: number;
  task?: string;
  /** The agent whose settings it is in. */
  agent?: string;
}

export function isError({ severity }: PlanProblem): boolean {
  return severity === 'error';
}
