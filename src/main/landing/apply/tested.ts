// Runs a `verify` command on a tree that is about to land, and tells what is known of one. Evidence belongs to a tree.

import { DEFAULT_TIMEOUT_S } from '../../../shared/agents/agent.ts';
import type { Tested } from '../../../shared/landing.ts';
import { showCommand } from '../../../shared/plan/command-line.ts';
import type { Command } from '../../../shared/plan/plan.ts';
import { fromProblem } from '../../../shared/problem.ts';
import type { Verdict } from '../../../shared/run/model/events.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { isVerdict, OUTPUT_SHOWN } from '../../../shared/run/rules/checks.ts';
import { installFirst } from '../../executor/install-first.ts';
import { keepTree, mergeOver } from '../../git/merge.ts';
import { projectCommands } from '../../project/repository/project-commands.ts';
import type { Engine } from '../../storage/engine.ts';
import { makeResultFolder, scratchOfRun } from '../folder/result-folder.ts';
import { withoutProtectedChanges } from '../results/protected-files.ts';
import type { Selection } from '../results/selection.ts';
import { withOnly } from './move.ts';
import { record } from './settle.ts';

export interface Listening {
  signal?: AbortSignal;
  onStart?: (command: string) => void;
  onOutput?: (text: string) => void;
  onWarning?: (message: string) => void;
}

/** The plan's, or else the one that the project's manifest suggests. */
export async function verifyCommandOf({ info }: Run): Promise<Command | undefined> {
  return (
    info.settings.verify ?? (await projectCommands(info.folder)).test ?? (await projectCommands(info.project)).test
  );
}

/** What is known of `tree`, which is the tree `selection` together with the user's own files. */
export async function testedOf(run: Run, tree: string, selection: string): Promise<Tested> {
  const planned = run.info.settings.verify && showCommand(run.info.settings.verify);
  // Another command that passes does not outweigh the plan's own.
  const latest = (verdicts: Verdict[]): Verdict | undefined => {
    const ofPlan = verdicts.findLast(({ command }) => command === planned);
    return ofPlan?.passed === false ? ofPlan : verdicts.at(-1);
  };
  const exact = latest(run.verdicts.filter((each) => each.tree === tree));
  const related = latest(run.verdicts.filter((each) => each.tree === tree || each.selection === selection));
  // An edit of the user's may break what passed. Until it is tested, it is not taken to have mended what failed.
  const verdict = exact?.command === planned || related?.passed ? exact : related;
  if (verdict) return { passed: verdict.passed, command: verdict.command, output: verdict.output };
  const command = await verifyCommandOf(run);
  return { passed: null, command: command && showCommand(command), ...(related && { passedBefore: true }) };
}

/** `tree` is `target` with the user's own files. Their edits of protected files are seen, and the run's are not. */
async function asVerifySees({ run, store, codes }: Selection, target: string, tree: string): Promise<string> {
  const clean = await withoutProtectedChanges(run, store, codes, target);
  if (clean === target) return tree;
  const { tree: seen, conflicts } = await mergeOver(store, target, tree, clean);
  return withOnly(store, seen, clean, new Set(conflicts));
}

/**
 * Runs the command in a clean clone of `trees.tree`, which a move to `target` gives, and records the verdict.
 * It releases the selection's lock as soon as it has the clone.
 */
export async function testTree(
  engine: Engine,
  selection: Selection,
  command: Command,
  { target, ...trees }: Pick<Verdict, 'tree' | 'selection'> & { target: string },
  { signal, onStart, onOutput, onWarning }: Listening,
): Promise<Verdict> {
  const { run, store, base } = selection;
  onStart?.(showCommand(command));
  const commit = await keepTree(store, run.info.id, await asVerifySees(selection, target, trees.tree), base);
  await using scratch = scratchOfRun(engine, run);
  const folder = await makeResultFolder(engine, run, store, commit, scratch.dir);
  selection[Symbol.dispose]();

  const clone = { dir: folder.root, packages: await folder.copyPackages() };
  const { setup } = run.info.settings;
  const first = setup ? { command: setup, warnings: [] } : await installFirst(store, clone, { base, commit });
  for (const warning of [...folder.warnings, ...first.warnings]) onWarning?.(warning);
  const unready = first.command && (await folder.setUp(first.command, { signal, onOutput }));
  const { problem, text } = unready
    ? { problem: { ...unready, message: `The clone could not be set up. ${unready.message}` }, text: '' }
    : await folder.run(command, { signal, onOutput, env: { FANFOLD_TASK: 'verify' }, timeoutS: DEFAULT_TIMEOUT_S });
  if (problem && !isVerdict(problem)) throw fromProblem(problem);
  const verdict = {
    ...trees,
    command: showCommand(command),
    passed: !problem,
    output: problem?.message ?? text.slice(-OUTPUT_SHOWN),
  };
  await record(engine, run.info.id, [{ type: 'run.verified', ...verdict }]);
  return verdict;
}
