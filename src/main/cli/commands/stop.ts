import { send } from '../../client/send.ts';
import { openEngine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { resolveRun } from './find-run.ts';
import { follow } from './run-to-end.ts';

export async function stop(name: string, taskId: string | undefined, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  return await follow(engine, options, await send(engine, runId, { type: 'stop', taskId }));
}
