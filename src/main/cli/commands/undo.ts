import { plural } from '../../../shared/format.ts';
import { listNames } from '../../../shared/text.ts';
import { projectToUndo, undoApply } from '../../landing/apply/undo-apply.ts';
import { locateProject } from '../../project/repository/project.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, indented, print, printJson, warn } from '../output/terminal.ts';
import { currentProject, resolveResult } from './find-run.ts';

export async function undo(name: string | undefined, options: CommonOptions & { check?: boolean }): Promise<number> {
  using engine = await openEngine();
  const { check = false } = options;
  const run = name === undefined ? undefined : await readRun(engine, await resolveResult(engine, name, options));
  const project = run
    ? projectToUndo(run, await currentProject(options))
    : (await locateProject(options.repo ?? '.')).top;
  const {
    runId,
    taskIds,
    files,
    count: total,
  } = await undoApply(engine, project, { runId: run?.info.id, check, onRecovery: warn });

  const what = `the apply ${taskIds.length > 0 ? `of ${listNames(taskIds)} ` : ''}from run ${runId}`;
  const count = plural(total, 'file');
  const heading = check ? `Undoing ${what} would put back ${count}` : `Undid ${what}, putting back ${count}`;
  if (options.json) printJson({ run_id: runId, undone: !check, tasks: taskIds, files });
  else print(harmless([heading + (files.length > 0 ? ':' : '.'), ...indented(files)].join('\n')));
  return EXIT.ok;
}
