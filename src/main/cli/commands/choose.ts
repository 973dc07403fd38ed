import { FanfoldError } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import type { TaskState } from '../../../shared/run/model/state.ts';
import type { RunCommand } from '../../../shared/run/rules/commands.ts';
import { send } from '../../client/send.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { resolveRun } from './find-run.ts';
import { follow } from './run-to-end.ts';

export async function choose(
  name: string,
  taskId: string,
  given: string | undefined,
  options: CommonOptions & { revision?: number },
): Promise<number> {
  const { revision } = options;
  if ((given === undefined) === (revision === undefined)) {
    throw new FanfoldError('bad_input', {
      message: 'Name either a candidate or a revision.',
      next: 'As in `fanfold choose last fix 2`, or with --revision 1.',
    });
  }
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const run = await readRun(engine, runId);
  const command: RunCommand =
    revision === undefined
      ? { type: 'choose', taskId, candidate: numberOf(findTask(run, taskId), given ?? '') }
      : { type: 'restore', taskId, revision };
  // A run from a chat goes on in the background, as it began.
  const isAttached = !run.info.coordinator;
  return await follow(engine, options, await send(engine, runId, command, { isAttached }));
}

function numberOf({ id, candidates }: TaskState, given: string): number {
  if (!candidates || /^\d+$/.test(given)) return Number(given);
  const [only, ...others] = candidates.flatMap(({ agent }, index) => (agent === given ? index + 1 : []));
  if (only !== undefined && others.length === 0) return only;
  throw new FanfoldError('bad_input', {
    message: `${id} has ${only ? 'more than one' : 'no'} candidate by "${given}".`,
    next: `Give a number: ${candidates.map(({ agent }, index) => `${index + 1} (${agent})`).join(', ')}.`,
  });
}
