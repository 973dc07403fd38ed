// Follows a run at the terminal until it has no owner.

import { setTimeout as sleep } from 'node:timers/promises';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import { fromProblem, type Problem } from '../../../shared/problem.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { questionOf } from '../../../shared/run/model/task.ts';
import { openApprovals } from '../../../shared/run/rules/approvals.ts';
import type { SendReceipt } from '../../client/send.ts';
import { STOP_SIGNALS } from '../../client/stop-signals.ts';
import { type Reading, readOn, runOf } from '../../reading/read-run.ts';
import { followScriptOutput } from '../../reading/script-output.ts';
import type { Engine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import { showProgress } from '../output/progress.ts';
import { warn } from '../output/terminal.ts';

// One Ctrl-C arrives twice when the launcher passes on what the terminal also sent.
const SAME_KEYPRESS_MS = 1000;
const POLL_MS = 100;

/** With `owner`, Ctrl-C interrupts the run. Without, it ends only this command. */
export async function attend(
  engine: Engine,
  { runId, owner }: Pick<SendReceipt, 'runId' | 'owner'>,
  isOneOfMany = false,
): Promise<Run> {
  let firstSignalAt: number | undefined;
  const onSignal = (): void => {
    firstSignalAt ??= Date.now();
    // The owner and its agents end when this process does, so leaving at once is safe too.
    if (Date.now() - firstSignalAt > SAME_KEYPRESS_MS) process.exit(EXIT.interrupted);
    owner?.interrupt();
  };
  for (const signal of owner ? STOP_SIGNALS : []) process.on(signal, onSignal);
  using _signals = { [Symbol.dispose]: () => STOP_SIGNALS.map((signal) => process.off(signal, onSignal)) };

  using progress = await showProgress(
    owner ? 'Ctrl-C leaves it resumable' : 'Ctrl-C leaves it running',
    isOneOfMany ? `${runId} ` : '',
  );
  const newOutput = followScriptOutput(engine, runId);

  // The terminal itself asks only once nothing else can move.
  const announced = new Set<string>();
  function announce(run: Run): void {
    if (![...run.tasks.values()].some(({ stage }) => stage === 'started')) return;
    for (const task of openApprovals(run).filter(({ id }) => !announced.has(id))) {
      announced.add(task.id);
      const command = formatCommand(['fanfold', 'approve', runId, task.id]);
      progress.say(`${task.id} asks: ${questionOf(task)}\n  To answer while the rest goes on: ${command} [--reject]`);
    }
  }

  // An attached owner's exit ends the wait at once.
  const gone = new AbortController();
  const exited = owner?.exited.finally(() => gone.abort());
  for (let before: Reading | undefined; ; ) {
    const wasGone = gone.signal.aborted;
    const reading = await readOn(engine, runId, before);
    const [run, isOver] = [runOf(reading), owner ? wasGone : reading.hasNoOwner];
    if (reading.position !== before?.position || isOver) {
      progress.update(run);
      announce(run);
    }
    if (run.info.source.kind === 'script') for (const lines of newOutput(isOver)) progress.say(lines);
    if (isOver) return afterOwner(run, await exited);
    before = reading;
    await sleep(POLL_MS, undefined, { signal: gone.signal }).catch(() => undefined);
  }
}

/** An owner that was killed leaves an interrupted run to report. One whose journal failed leaves only its problem. */
function afterOwner(run: Run, problem: Problem | undefined): Run {
  if (problem && problem.code !== 'interrupted') throw fromProblem(problem);
  if (problem) warn(`${problem.message} \`fanfold logs ${run.info.id}\` prints its log.`);
  return run;
}
