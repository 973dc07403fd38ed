import { FanfoldError } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { agentsOfRun } from '../../shared/run/rules/agents.ts';
import { mergeBudget } from '../../shared/run/rules/budget.ts';
import { handOver } from '../client/hand-over.ts';
import { refuseInsideRun } from '../client/inside-run.ts';
import { type Coordinator, requireBudget } from '../project/chat/guards.ts';
import { watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import type { ResumeOptions } from './resume-run.ts';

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
