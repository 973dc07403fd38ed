import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { openApprovals } from '../../../shared/run/rules/approvals.ts';
import { STOP_SIGNALS } from '../../client/stop-signals.ts';
import type { RunHandle } from '../../owner/drive-run.ts';
import { watchRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import { showProgress } from '../output/progress.ts';

// One Ctrl-C arrives twice when the launcher passes on what the terminal also sent.
const SAME_KEYPRESS_MS = 1000;
const LONGEST_HELD_LINE = 64 * 1024;

/** Starts a run and stays with it: shows its progress, and turns Ctrl-C into a resumable interruption. */
export async function attend(
  engine: Engine,
  start: (onOutput: (text: string) => void) => Promise<RunHandle>,
): Promise<Run> {
  using progress = await showProgress();
  let partial = '';
  const handle = await start((text) => {
    partial += text;
    const end = partial.length > LONGEST_HELD_LINE ? partial.length : partial.lastIndexOf('\n') + 1;
    if (end > 0) progress.say(partial.slice(0, end).replace(/\r?\n$/, ''));
    partial = partial.slice(end);
  });

  let firstSignalAt: number | undefined;
  const onSignal = (): void => {
    firstSignalAt ??= Date.now();
    // The supervisor ends the agents when this process goes, so leaving at once is safe too.
    if (Date.now() - firstSignalAt > SAME_KEYPRESS_MS) process.exit(EXIT.interrupted);
    handle.interrupt();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);

  // The terminal itself asks only once nothing else can move.
  const announced = new Set<string>();
  function announce(run: Run): void {
    if (![...run.tasks.values()].some(({ stage }) => stage === 'started')) return;
    for (const { id, question } of openApprovals(run).filter(({ id }) => !announced.has(id))) {
      announced.add(id);
      const command = formatCommand(['fanfold', 'approve', run.info.id, id]);
      progress.say(`${id} asks: ${question}\n  To answer while the rest goes on: ${command} [--reject]`);
    }
  }

  const ended = new AbortController();
  const watching = (async () => {
    for await (const run of watchRun(engine, handle.id, ended.signal)) {
      progress.update(run);
      announce(run);
    }
    // A journal that cannot be read fails the run too, and is reported there.
  })().catch(() => undefined);
  const run = await handle.finished.finally(async () => {
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    ended.abort();
    await watching;
  });
  if (partial) progress.say(partial);
  progress.update(run);
  return run;
}
