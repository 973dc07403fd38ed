import { setMaxListeners } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { unpricedWarnings } from '../../shared/agents/describe.ts';
import { mergeFence } from '../../shared/agents/fence.ts';
import { agentsCalledBy } from '../../shared/plan/reviewers.ts';
import { fromProblem, STOPPED, toProblem } from '../../shared/problem.ts';
import { runWarning } from '../../shared/run/model/events.ts';
import { specsOf } from '../../shared/run/model/graph.ts';
import { idsCutShort } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { isUnapproved } from '../../shared/run/rules/approvals.ts';
import { cancelUnstarted } from '../../shared/run/rules/commands.ts';
import { Repositories } from '../executor/executor.ts';
import { runDir } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { answerCommands, refuseIfSessionBusy } from './answer-commands.ts';
import { adoptAttempts, countLateSpend } from './away.ts';
import type { ReadyRun, RunBody, RunContext, RunEnding } from './context.ts';
import { openExecutors } from './executors.ts';
import { openGate } from './gate.ts';
import { logEvents, writeLog } from './log.ts';
import { loadNewAgents } from './new-agents.ts';
import { notifyOfRun } from './notify.ts';
import { onPresentStart } from './rebase-leaf.ts';
import { tidyUp } from './recover.ts';
import { runLeaf } from './run-leaf.ts';
import { loadSpendHistory } from './spend-history.ts';

/** A run that this process owns. */
export interface RunHandle {
  id: string;
  /** No person has approved it, so it ends at once, waiting. */
  isProposal: boolean;
  /** The final state, once every process is gone and the lease is free. Rejects only if the journal fails. */
  finished: Promise<Run>;
  /** Ends the agents and leaves the run resumable, as for Ctrl-C. */
  interrupt(): void;
}

/** Carries a run to its end, answering commands meanwhile. It disposes of the recorder. */
export function driveRun(engine: Engine, { recorder, agents: initial, body, fresh = false }: ReadyRun): RunHandle {
  const { id, project, settings } = recorder.run.info;
  /** An edit can add to these. The executor and every task share this one list. */
  const agents = [...initial];
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, recorder.failure]);
  setMaxListeners(0, signal);
  let halted: 'cancelled' | 'interrupted' | undefined;
  let isEnding = false;

  function halt(outcome: 'cancelled' | 'interrupted'): void {
    halted ??= outcome;
    stopper.abort(fromProblem(halted === 'cancelled' ? STOPPED : { code: 'cancelled', message: 'Interrupted.' }));
  }

  function interrupt(): void {
    if (halted || isEnding) return;
    // Not awaited: a locked journal must not keep agents spending.
    recorder.record({ type: 'run.stopping', outcome: 'interrupted' }).catch(() => undefined);
    halt('interrupted');
  }

  async function drive(): Promise<Run> {
    await using _lease = recorder;
    await using _notices = notifyOfRun(engine, recorder);
    await mkdir(runDir(engine.home, id), { recursive: true, mode: 0o700 });
    writeLog(engine.home, id, 'this process owns the run');
    using _log = logEvents(engine.home, recorder);
    using _stops = recorder.subscribe((events) => {
      for (const event of events) if (event.type === 'run.stopping') halt(event.outcome);
    });
    const repositories = new Repositories();
    await using executors = openExecutors({
      engine,
      recorder,
      repositories,
      agents,
      commands: mergeFence([settings]),
      signal,
    });
    const holding = { engine, recorder, repositories, executors };
    const history = await loadSpendHistory(engine, project);
    using gate = openGate(recorder, history);
    const [adopted, lateSpend] = [adoptAttempts(holding, signal), countLateSpend(holding)];
    const context: RunContext = {
      ...holding,
      awaitAdopted: adopted.ended,
      gate,
      history,
      agents,
      fresh,
      signal,
      runLeaf: async (request, taskSignal) =>
        onPresentStart(context, request.leaf, await runLeaf(context, request, taskSignal)),
    };
    await using commands = answerCommands(
      engine,
      recorder,
      () => !isEnding && !isUnapproved(recorder.run),
      async (command) => {
        await refuseIfSessionBusy(engine, recorder.run, command);
        await loadNewAgents(engine, recorder.run, command, agents);
      },
    );
    // A run that can no longer be stopped from outside must not go on.
    void commands.failed.then((hasFailed) => hasFailed && interrupt());
    await warnOfUnpriced(context);

    // However it came to be owned, a run that no person has approved starts nothing.
    const allowed: RunBody = isUnapproved(recorder.run) ? async () => ({ outcome: 'waiting' }) : body;
    const end = await allowed(context).catch((error): RunEnding => ({ outcome: 'failed', problem: toProblem(error) }));
    // Before the next turn of the event loop, in which a command could reopen a task that nothing would start.
    isEnding = true;
    // An attempt that no task has asked for may be at a pool that is away, and must not keep the run from ending.
    stopper.abort(fromProblem(STOPPED));
    await adopted[Symbol.asyncDispose]();
    await lateSpend[Symbol.asyncDispose]();
    await Promise.all([tidyUp(context), executors.local[Symbol.asyncDispose]()]);
    await recorder.decide((run) =>
      // A plan counts as completed without its optional tasks, but not if the halt is what ended them.
      halted && (end.outcome !== 'completed' || idsCutShort(run).length > 0)
        ? [...(halted === 'cancelled' ? cancelUnstarted(run) : []), { type: 'run.ended', outcome: halted }]
        : [{ type: 'run.ended', ...end }],
    );
    return recorder.run;
  }

  return { id, isProposal: isUnapproved(recorder.run), finished: drive(), interrupt };
}

/** `max_usd` may have come from the command line, which the plan's validator does not see. */
async function warnOfUnpriced({ recorder, agents }: RunContext): Promise<void> {
  const messages = unpricedWarnings(
    recorder.run.budget,
    agentsCalledBy(specsOf(recorder.run), agents, recorder.run.info.settings),
  );
  if (messages.length > 0) await recorder.record(...messages.map(runWarning));
}
