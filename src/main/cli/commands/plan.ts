import { resolve } from 'node:path';
import { start } from '../../client/send.ts';
import { checkOutFile } from '../../project/planner/write-draft.ts';
import { openEngine } from '../../storage/engine.ts';
import { budgetOf, type LimitOptions } from './limits.ts';
import { follow } from './run-to-end.ts';

interface PlanOptions extends LimitOptions {
  agent: string;
  maxTasks: number;
  out?: string;
}

export async function plan(goal: string, options: PlanOptions): Promise<number> {
  const { repo: folder = '.', agent, maxTasks } = options;
  const out = options.out === undefined ? undefined : await checkOutFile(options.out);
  using engine = await openEngine();
  const budget = budgetOf(options);
  const request = { kind: 'planner', folder: resolve(folder), goal, agent, maxTasks, out, budget } as const;
  return await follow(engine, options, await start(engine, request, { isAttached: true }));
}
