import { formatBudget } from '../../../shared/format.ts';
import { fromProblem, toProblem, withAdvice } from '../../../shared/problem.ts';
import { start } from '../../client/send.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { note } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
import type { LimitOptions } from './limits.ts';
import { budgetOf } from './limits.ts';
import { readImages, withStdin } from './prompt-input.ts';
import { follow } from './run-to-end.ts';

interface FollowUpOptions extends LimitOptions {
  task?: string;
  image?: string[];
  detach?: boolean;
}

export async function followup(name: string, typed: string, options: FollowUpOptions): Promise<number> {
  using engine = await openEngine();
  const receipt = await withStdin(engine, [typed], async ([message = '']) => {
    const runId = await resolveResult(engine, name, options).catch((error: unknown) => {
      const problem = toProblem(error);
      const next =
        'If `fanfold gc` has removed it, its session cannot be followed. Start anew with `fanfold do`, or look for the run with `fanfold runs`.';
      throw problem.code === 'not_found' ? fromProblem(withAdvice(problem, next)) : error;
    });
    const how = { taskId: options.task, budget: budgetOf(options), images: await readImages(options.image) };
    return start(engine, { kind: 'follow_up', runId, message, ...how }, { isAttached: !options.detach });
  });
  const { info, budget } = await readRun(engine, receipt.runId);
  const files = info.carries ? 'with that result on top. Applying this run brings both' : 'as they are now';
  const where = info.isOnPull ? 'the branch of its pull request' : `your files ${files}`;
  note(
    harmless(
      `It follows ${info.follows?.taskId} of run ${info.follows?.runId}, on ${where}. It may spend ${formatBudget(budget)}.\n`,
    ),
  );
  return await follow(engine, options, receipt);
}
