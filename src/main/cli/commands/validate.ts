import { plural } from '../../../shared/format.ts';
import { criticalPath } from '../../../shared/graph/schedule.ts';
import { isError } from '../../../shared/plan/plan.ts';
import { dataFolder } from '../../engine/data-folder.ts';
import { formatPlanProblem } from '../../engine/plans/plan-problems.ts';
import { validateFile } from '../../engine/plans/validate-file.ts';
import { type CommonOptions, currentProject } from '../common-options.ts';
import { EXIT } from '../exit-status.ts';
import { print, printJson, style } from '../terminal.ts';

export async function validate(
  file: string,
  options: CommonOptions & { arg?: Record<string, string>; maxTasks: number },
): Promise<number> {
  const where = { home: dataFolder(), top: await currentProject(options) };
  const { plan, problems, waves, stuck } = await validateFile(file, {
    ...where,
    args: options.arg,
    maxTasks: options.maxTasks,
  });
  const errors = problems.filter(isError).length;
  const status = errors > 0 ? EXIT.badInput : EXIT.ok;
  if (options.json) {
    printJson({ waves, stuck, problems });
    return status;
  }

  const paint = style(process.stdout);
  for (const problem of problems)
    print(paint(problem.severity === 'error' ? 'red' : 'yellow', formatPlanProblem(problem, file)));
  if (problems.length > 0) print('');
  if (errors > 0) print(paint('plain', `${file} has ${plural(errors, 'error')}.`));
  else if (!plan) print(`${paint('green', '✓')} ${paint('plain', file)} is a valid config.`);
  else {
    print(
      `${paint('green', '✓')} ${paint('plain', file)} is valid: ${plural(plan.tasks.length, 'task')} in ${plural(waves.length, 'wave')}.`,
      waves.map((ids, index) => `  ${paint('dim', `${index + 1}.`)} ${ids.join(', ')}`).join('\n'),
      `Critical path: ${criticalPath(plan.tasks).join(' → ')}`,
    );
  }
  return status;
}
