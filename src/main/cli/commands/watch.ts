import { openEngine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { resolveRun } from './find-run.ts';
import { runToEnd } from './run-to-end.ts';

export async function watch(name: string, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  return await runToEnd(engine, options, { runId: await resolveRun(engine, name, options) });
}
