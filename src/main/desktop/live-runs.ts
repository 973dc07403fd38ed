import { type BrowserWindow, dialog, powerSaveBlocker } from 'electron';
import { plural } from '../../shared/format.ts';
import { describeProblem, toProblem } from '../../shared/problem.ts';
import { STOP_SIGNALS } from '../client/stop-signals.ts';
import type { RunHandle } from '../owner/drive-run.ts';

/** The runs that this process owns. While there are any, the machine stays awake and quitting asks first. */
export class LiveRuns {
  readonly #window: BrowserWindow;
  // Promises, so that a run which is still taking its snapshot counts too.
  readonly #runs = new Set<Promise<RunHandle>>();
  #isQuitting = false;

  constructor(window: BrowserWindow) {
    this.#window = window;
    window.on('close', (event) => {
      if (this.#runs.size === 0) return;
      event.preventDefault();
      if (!this.#isQuitting) void this.#askToQuit();
    });
    // Whoever sends a signal is not there to be asked.
    for (const signal of STOP_SIGNALS) process.once(signal, () => this.#quit());
  }

  /** Resolves to the run's id once it has started. */
  async add(starting: Promise<RunHandle>): Promise<string> {
    this.#runs.add(starting);
    const blocker = powerSaveBlocker.start('prevent-app-suspension');
    void starting
      .then(
        (run) => run.finished.catch(reportBrokenRun),
        () => {},
      )
      .finally(() => {
        this.#runs.delete(starting);
        powerSaveBlocker.stop(blocker);
      });
    return (await starting).id;
  }

  /** For an action that hands a run to this process only if no other owns it. */
  async addIfOwned(handle: RunHandle | undefined): Promise<void> {
    if (handle) await this.add(Promise.resolve(handle));
  }

  async #askToQuit(): Promise<void> {
    this.#isQuitting = true;
    const { response } = await dialog.showMessageBox(this.#window, {
      type: 'question',
      message: `Quit with ${plural(this.#runs.size, 'run')} in progress?`,
      detail: 'The agents will be stopped. Finished work is kept, and you can resume later.',
      buttons: ['Keep running', 'Quit'],
      defaultId: 0,
      cancelId: 0,
    });
    if (response === 1) await this.#quit();
    else this.#isQuitting = false;
  }

  async #quit(): Promise<void> {
    this.#isQuitting = true;
    await Promise.allSettled(
      [...this.#runs].map(async (starting) => {
        const run = await starting;
        run.interrupt();
        await run.finished;
      }),
    );
    this.#window.destroy();
  }
}

// Only the journal's failure gets here, so the run itself cannot say what happened.
function reportBrokenRun(error: unknown): void {
  void dialog.showMessageBox({
    type: 'error',
    message: 'A run had to stop',
    detail: describeProblem(toProblem(error)),
  });
}
