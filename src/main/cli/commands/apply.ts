import { plural } from '../../../shared/format.ts';
import type { ApplyPreview } from '../../../shared/landing.ts';
import { countOfFiles } from '../../../shared/landing.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { listNames } from '../../../shared/text.ts';
import { applyRun } from '../../landing/apply/apply-run.ts';
import type { BranchOutcome } from '../../landing/apply/to-branch.ts';
import { applyToBranch } from '../../landing/apply/to-branch.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { cautionLines, cautionsJson, testedJson, testedLines } from '../output/selection-text.ts';
import { indented, print, printJson, warn } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
import { listen } from './listen.ts';

interface Options extends CommonOptions {
  check?: boolean;
  all?: boolean;
  force?: boolean;
  file?: string[];
  branch?: string;
  onto?: string;
  withUncommitted?: boolean;
  include?: string[];
}

const NOTHING = 'Nothing to apply: no selected task changed a file.';

export async function apply(name: string, taskIds: string[], options: Options): Promise<number> {
  const { check = false, all, force, file: files, branch, onto, withUncommitted, include } = options;
  const target = onto ?? branch;
  if (target === undefined && (withUncommitted || include)) {
    throw new FanfoldError('bad_input', {
      message: `${withUncommitted ? '--with-uncommitted' : '--include'} is for a branch. The working tree has your uncommitted work already.`,
      next: 'Add --branch NAME, or leave it out.',
    });
  }
  using engine = await openEngine();
  using listening = listen();
  const runId = await resolveResult(engine, name, options);
  const wanted = { taskIds, all, files, check, force, refusesStale: !force, onRecovery: warn };
  const outcome =
    target === undefined
      ? await applyRun(engine, runId, wanted)
      : await applyToBranch(engine, runId, {
          ...wanted,
          ...listening,
          name: target,
          isOnto: onto !== undefined,
          withUncommitted,
          include,
        });

  if (options.json)
    printJson({ run_id: runId, ...(outcome ? toJson(outcome, check) : { applied: false, tasks: [], files: [] }) });
  else if (!outcome) print(NOTHING);
  else {
    const done = 'name' in outcome ? describeBranch(outcome, check, onto !== undefined) : describe(outcome, check);
    const notes = [
      ...(outcome.taskIds.length + outcome.files.length > 0 ? testedLines(runId, outcome.tested) : []),
      ...cautionLines(outcome.cautions),
    ];
    const rest =
      outcome.cautions.unfinished.length > 0 ? [`\`fanfold status ${runId}\` says how the rest stands.`] : [];
    print(harmless([...notes, ...(notes.length > 0 ? [''] : []), ...done, ...rest].join('\n')));
  }
  return EXIT.ok;
}

function toJson(outcome: ApplyPreview | BranchOutcome, check: boolean): object {
  const { taskIds: tasks, files, cautions, tested } = outcome;
  const common = { tasks, files, ...cautionsJson(cautions), verify: testedJson(tested) };
  if ('name' in outcome) {
    const { name, commits, commands, uncommitted } = outcome;
    return { applied: !check && commits.length > 0, ...common, branch: { name, commits, commands, uncommitted } };
  }
  const { takesBack: takes_back, restores, adds } = outcome;
  return { applied: !check && files.length > 0, ...common, takes_back, restores, adds };
}

function describe(preview: ApplyPreview, check: boolean): string[] {
  const { project, taskIds, files, takenBack, takesBack, restores, adds } = preview;
  if (files.length === 0)
    return [taskIds.length === 0 ? NOTHING : 'Nothing to do: your working tree has these changes already.'];
  const section = (title: string, paths: string[]): string[] => (paths.length > 0 ? [title, ...indented(paths)] : []);
  const lists = [
    ...section(
      `Takes back earlier work${takenBack.length > 0 ? `, that of ${listNames(takenBack)} too,` : ''} in:`,
      takesBack,
    ),
    ...section('Restores what was reverted in:', restores),
    ...(takesBack.length + restores.length > 0 ? section('Adds:', adds) : indented(adds)),
  ];
  const what = plural(countOfFiles(preview), 'file') + (taskIds.length > 0 ? ` from ${listNames(taskIds)}` : '');
  if (check) return [`${what} would apply cleanly to ${project}:`, ...lists];
  return [`Applied ${what} to ${project}, unstaged:`, ...lists, '', '`fanfold undo` takes it back.'];
}

function describeBranch(
  { project, taskIds, name, commits, commands, uncommitted }: BranchOutcome,
  check: boolean,
  isOnto: boolean,
): string[] {
  if (commits.length === 0 && taskIds.length === 0) return [NOTHING];
  if (commits.length === 0)
    return [
      `Nothing to do: ${isOnto ? `${name} has these changes already` : 'HEAD has these changes already, so no branch was made'}.`,
    ];
  const count = plural(commits.length, 'commit');
  const what = isOnto
    ? `${count} to the branch ${name} in ${project}:`
    : `the branch ${name} in ${project}, with ${count}:`;
  const own =
    uncommitted.length > 0 ? ['', 'The first has these uncommitted files of yours:', ...indented(uncommitted)] : [];
  if (check)
    return [
      `This would ${isOnto ? 'add' : 'make'} ${what}`,
      ...indented(commits.map(({ subject }) => subject)),
      ...own,
    ];
  const log = commits.map(({ id, subject }) => `${id.slice(0, 8)} ${subject}`);
  return [
    `${isOnto ? 'Added' : 'Made'} ${what}`,
    ...indented(log),
    ...own,
    '',
    'To push it and open a pull request:',
    ...indented(commands),
  ];
}
