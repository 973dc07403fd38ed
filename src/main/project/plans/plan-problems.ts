import { plural } from '../../../shared/format.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { isError, type PlanProblem } from '../../../shared/yaml/finding.ts';

/** `file:line: severity: message`, which editors and terminals turn into a link, and the fix below it. */
export function formatPlanProblem({ file, line, severity, message, fix }: PlanProblem, defaultFile: string): string {
  return `${file ?? defaultFile}:${line}: ${severity}: ${message}${fix ? `\n  ${fix}` : ''}`;
}

export function invalidPlan(file: string, problems: readonly PlanProblem[], done = 'run'): FanfoldError {
  const errors = problems.filter(isError);
  return new FanfoldError('invalid_plan', {
    message: [
      `Nothing was ${done}, because of ${plural(errors.length, 'problem')}:`,
      ...errors.map((problem) => formatPlanProblem(problem, file)),
    ].join('\n'),
  });
}
