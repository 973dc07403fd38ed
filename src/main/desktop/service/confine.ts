// The page may name only what belongs to the open project.

import { FanfoldError } from '../../../shared/problem.ts';
import { hasRun } from '../../reading/read-run.ts';
import type { Desktop } from './desktop.ts';

export async function checkRun({ engine, project }: Desktop, runId: string): Promise<void> {
  if (await hasRun(engine, project.top, runId)) return;
  throw new FanfoldError('not_found', { message: `${project.name} has no run "${runId}".` });
}
