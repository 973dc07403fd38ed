import { plural } from '../../../shared/format.ts';
import { applyRun } from '../../engine/apply-run.ts';
import { openEngine } from '../../engine/engine.ts';
import { EXIT } from '../exit-status.ts';
import { type CommonOptions, resolveRun } from '../find-run.ts';
import { harmless, print, printJson } from '../terminal.ts';

export async function apply(
  name: string,
  chosen: string[],
  options: CommonOptions & { check?: boolean },
): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const { check = false } = options;
  const { project, taskIds, files } = await applyRun(engine, runId, { taskIds: chosen, check });
  if (options.json) printJson({ run_id: runId, applied: !check && files.length > 0, tasks: taskIds, files });
  else if (taskIds.length === 0) print('Nothing to apply: no finished task changed a file.');
  else if (files.length === 0) print('Nothing to do: your working tree has these changes already.');
  else {
    const what = `${plural(files.length, 'file')} from ${taskIds.join(', ')}`;
    const heading = check ? `${what} would apply cleanly to ${project}:` : `Applied ${what} to ${project}, unstaged:`;
    print(harmless([heading, ...files.map((file) => `  ${file}`)].join('\n')));
  }
  return EXIT.ok;
}
