import { setMaxListeners } from 'node:events';
import { mkdir } from 'node:fs/promises';
import type { Agent } from '../../shared/agents/agent.ts';
import { unpricedWarnings } from '../../shared/agents/describe.ts';
import type { Json } from '../../shared/json.ts';
import { FanfoldError, type Problem, toProblem } from '../../shared/problem.ts';
import { type RunOutcome, runWarning } from '../../shared/run/model/events.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { agentsOfRun } from '../../shared/run/rules/agents.ts';
import { isUnapproved } from '../../shared/run/rules/approvals.ts';
import { STOPPED } from '../executor/run-attempt.ts';
import type { Recorder } from '../journal/recorder.ts';
import { startSupervisor } from '../process/supervisor.ts';
import { runDir } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import type { RunContext } from '../tasks/context.ts';
import { cancelUnfinished } from './cancel-unfinished.ts';
import { openGate } from './gate.ts';
import { type Halt, obeyCommands } from './obey-commands.ts';
import { loadSpendHistory } from './spend-history.ts';
import { tidyWorkspaces } from './tidy-workspaces.ts';

/** A run that this process owns. */
export interface RunHandle {
  id: string;
  /** The final state, once every process is gone and the lease is free. Rejects only if the journal fails. */
  finished: Promise<Run>;
  /** Ends the agents and leaves the run resumable, as for Ctrl-C or quitting. */
  interrupt(): void;
}

export interface RunEnding {
  outcome: RunOutcome;
  problem?: Problem;
  result?: Json;
}

export type RunBody = (context: RunContext) => Promise<RunEnding>;

/** Runs a plan or a script to its end, taking commands from other processes meanwhile. It owns the recorder. */
export function driveRun(
  engine: Engine,
  recorder: Recorder,
  options: { agents: readonly Agent[]; fresh: boolean },
  body: RunBody,
): RunHandle {
  const { id, project } = recorder.run.info;
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, recorder.failure]);
  setMaxListeners(0, signal);
  let halted: RunOutcome | undefined;
  let ending = false;
  const halt: Halt = (outcome) => {
    if (halted || ending) return;
    halted = outcome;
    // Queued first but not awaited: a locked journal must not keep agents spending.
    recorder.record({ type: 'run.stopping' }).catch(() => undefined);
    stopper.abort(new FanfoldError('cancelled', outcome === 'cancelled' ? STOPPED : { message: 'Interrupted.' }));
  };

  async function drive(): Promise<Run> {
    await using _lease = recorder;
    await mkdir(runDir(engine.home, id), { recursive: true, mode: 0o700 });
    await using supervisor = startSupervisor();
    const history = await loadSpendHistory(engine, project);
    using gate = openGate(recorder, history);
    const context: RunContext = {
      engine,
      recorder,
      gate,
      history,
      supervisor,
      ...options,
      signal,
      taskStoppers: new Map(),
    };
    await using _commands = obeyCommands(context, halt);

    await warnOfUnpriced(context);
    // However it came to be owned, a run that no person has approved starts nothing.
    const allowed: RunBody = isUnapproved(recorder.run) ? async () => ({ outcome: 'waiting' }) : body;
    const end = await allowed(context).catch((error): RunEnding => ({ outcome: 'failed', problem: toProblem(error) }));
    ending = true;
    await Promise.all([tidyWorkspaces(engine, recorder), supervisor[Symbol.asyncDispose]()]);
    await recorder.decide((run) =>
      halted && end.outcome !== 'completed'
        ? [...(halted === 'cancelled' ? cancelUnfinished(run) : []), { type: 'run.ended', outcome: halted }]
        : [{ type: 'run.ended', ...end }],
    );
    return recorder.run;
  }
  return { id, finished: drive(), interrupt: () => halt('interrupted') };
}

/** `max_usd` may have come from the command line, which the plan's validator does not see. */
async function warnOfUnpriced({ recorder, agents }: RunContext): Promise<void> {
  const messages = unpricedWarnings(recorder.run.budget, agentsOfRun(recorder.run, agents));
  if (messages.length > 0) await recorder.record(...messages.map(runWarning));
}
