import { DEFAULT_CONTEXT_LIMIT } from '../../../shared/plan/plan.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { redoTask } from '../../../shared/run/rules/added-tasks.ts';
import { mergeBudget } from '../../../shared/spend.ts';
import type { RedoStart } from '../../client/requests.ts';
import { keepTree, treeOf } from '../../git/merge.ts';
import { refuseUnfit } from '../../landing/apply/refusal.ts';
import { planForWorkingTree } from '../../landing/apply/to-working-tree.ts';
import { openSelection, readSettledRun } from '../../landing/results/selection.ts';
import { settingsToResumeWith } from '../../project/runs/resume-agents.ts';
import type { Engine } from '../../storage/engine.ts';
import type { NewRun } from './create-run.ts';

/**
 * For a result that no longer applies: a new run on the working tree as it is now. Its one task starts with
 * the result merged in, markers and all, so that only the conflicts are paid for.
 */
export async function newRedoRun(engine: Engine, { runId, budget, ...wanted }: RedoStart): Promise<NewRun> {
  using selection = await openSelection(engine, await readSettledRun(engine, runId), wanted);
  if (!selection?.codes.length)
    throw new FanfoldError('refused', { message: 'There is nothing to redo: those tasks changed no file.' });
  refuseUnfit(selection);
  const { run, store, base, codes, merged, tree } = selection;
  const { held, target, conflicts } = (await planForWorkingTree(engine, selection)).move;
  const carries = {
    runId,
    from: await keepTree(store, runId, held, base),
    to: await keepTree(store, runId, target, base),
    conflicts,
  };
  const { agents, fence } = await settingsToResumeWith(engine, run);
  const task = redoTask(
    run,
    codes.map((code) => code.task),
    tree !== (await treeOf(store, merged)),
  );

  const { source, name, project, folder } = run.info;
  const settings = {
    ...run.info.settings,
    fence: fence.fence,
    writable: fence.writable,
    budget: mergeBudget(run.budget, budget),
    base: undefined,
  };
  const { top } = selection.store;
  const info: NewRun['info'] = {
    name: `Redo: ${name.replace(/^Redo: /, '')}`,
    project: top,
    folder: top === project ? folder : top,
    // The file still holds the agents that it declares, for a resume.
    source: { kind: 'plan', file: source.kind === 'plan' ? source.file : undefined },
    args: run.info.args,
    settings,
    contextLimit: DEFAULT_CONTEXT_LIMIT,
    carries,
  };
  return { info, agents, tasks: [task], facts: [] };
}
