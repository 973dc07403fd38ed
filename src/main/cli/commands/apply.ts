import { plural } from '../../../shared/format.ts';
import { listNames } from '../../../shared/text.ts';
import { type ApplyOutcome, applyRun } from '../../landing/apply/apply-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, indented, print, printJson, warn } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';

interface ApplyOptions extends CommonOptions {
  check?: boolean;
  file?: string[];
  branch?: string;
  withUncommitted?: boolean;
}

export async function apply(name: string, chosen: string[], options: ApplyOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveResult(engine, name, options);
  const { check = false, withUncommitted } = options;
  const outcome = await applyRun(engine, runId, {
    taskIds: chosen,
    only: options.file?.map((path) => ({ path })),
    branch: options.branch,
    withUncommitted,
    check,
    onRecovery: warn,
  });
  const { taskIds: tasks, files, branch } = outcome;
  const applied = !check && (branch?.commits ?? files).length > 0;
  if (options.json) printJson({ run_id: runId, applied, tasks, files, branch });
  else print(harmless(describe(outcome, check).join('\n')));
  return EXIT.ok;
}

function describe({ project, taskIds, files, branch }: ApplyOutcome, check: boolean): string[] {
  if (taskIds.length === 0) return ['Nothing to apply: no finished task changed a file.'];
  if (branch) {
    const { name, commits, commands } = branch;
    if (commits.length === 0) return ['Nothing to do: HEAD has these changes already, so no branch was made.'];
    const what = `the branch ${name} in ${project}, with ${plural(commits.length, 'commit')}:`;
    if (check) return [`This would make ${what}`, ...indented(commits.map(({ subject }) => subject))];
    const log = commits.map(({ id, subject }) => `${id.slice(0, 8)} ${subject}`);
    return [`Made ${what}`, ...indented(log), '', 'To push it and open a pull request:', ...indented(commands)];
  }
  if (files.length === 0) return ['Nothing to do: your working tree has these changes already.'];
  const what = `${plural(files.length, 'file')} from ${listNames(taskIds)}`;
  if (check) return [`${what} would apply cleanly to ${project}:`, ...indented(files)];
  return [`Applied ${what} to ${project}, unstaged:`, ...indented(files), '', '`fanfold undo` takes it back.'];
}
