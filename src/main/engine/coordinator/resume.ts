import { agentsOfRun } from '../../../shared/agents/reviewer.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { mergeBudget } from '../../../shared/run/budget.ts';
import type { Run } from '../../../shared/run/state.ts';
import { refuseInsideRun } from '../control/inside-run.ts';
import type { ResumeOptions } from '../control/resume-run.ts';
import { handOver } from '../detached/hand-over.ts';
import type { Engine } from '../engine.ts';
import { watchRun } from '../read/read-run.ts';
import { type Coordinator, requireBudget } from './guards.ts';

/** Resumes a run on a coordinator's word, in a detached process. */
export async function resumeForCoordinator(
  engine: Engine,
  run: Run,
  options: Pick<ResumeOptions, 'budget' | 'fresh' | 'retry'>,
  { allowCommands }: Coordinator,
): Promise<void> {
  refuseInsideRun('resume a run');
  const { id: runId, source, agents } = run.info;
  if (source.kind === 'script' && !allowCommands) {
    throw new FanfoldError('refused', {
      message: `Run ${runId} is a script, and resuming it would execute that file.`,
      next: `Ask the person to run \`fanfold resume ${runId}\`.`,
    });
  }
  requireBudget(mergeBudget(run.budget, options.budget), agentsOfRun(run, agents));
  // A run reads as ended a moment before its owner lets go of it.
  for await (const { status } of watchRun(engine, runId)) if (status === 'running') break;
  await handOver({ home: engine.home, runId, resume: { ...options, byCoordinator: !allowCommands } });
}
