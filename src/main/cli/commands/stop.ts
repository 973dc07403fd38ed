import { send } from '../../client/send.ts';
import { readRun } from '../../reading/read-run.ts';
import { stopWatch } from '../../reading/watch-lock.ts';
import { openEngine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { note } from '../output/terminal.ts';
import { resolveRun } from './find-run.ts';
import { follow } from './run-to-end.ts';

export async function stop(name: string, taskId: string | undefined, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const holderId = (await readRun(engine, runId)).info.round?.holder ?? runId;
  if (taskId === undefined && (await stopWatch(engine.home, holderId)))
    note('Its pull request is no longer watched.\n');
  return await follow(engine, options, await send(engine, runId, { type: 'stop', taskId }));
}
