import { FanfoldError, messageOf, type Problem, toProblem } from '../../../shared/problem.ts';

/** What a script threw, with the place in its own code instead of a stack trace. */
export function scriptProblem(error: unknown): Problem {
  if (error instanceof FanfoldError) return toProblem(error);
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const place = [
    ...stack.matchAll(/(?:^|\(|at (?:async )?)(?:file:\/\/)?((?:\/|[A-Z]:\\)[^()\n]*?:\d+)(?::\d+)?\)?$/gm),
  ]
    .map((match) => match[1] ?? '')
    .find((path) => !/[\\/](node_modules|out[\\/]main)[\\/]/.test(path));
  return {
    code: 'script',
    message: `The script threw: ${messageOf(error)}${place ? ` (${place})` : ''}`,
    next: 'Mend the script and resume the run. Calls that finished are not paid for again.',
  };
}
