import { plural } from '../../../shared/format.ts';
import { criticalPath } from '../../../shared/graph/schedule.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { validateFile } from '../../project/plans/plan-file.ts';
import { formatPlanProblem } from '../../project/plans/plan-problems.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { print, printJson, style } from '../output/terminal.ts';
import { currentProject } from './find-run.ts';

export async function validate(
  file: string,
  options: CommonOptions & { arg?: Record<string, string>; maxTasks: number },
): Promise<number> {
  const { arg: args, maxTasks } = options;
  const top = await currentProject(options);
  const { plan, problems, waves, stuck } = await validateFile(file, { home: dataFolder(), top, args, maxTasks });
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
