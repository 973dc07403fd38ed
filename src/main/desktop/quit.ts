import { type BrowserWindow, dialog } from 'electron';
import { plural } from '../../shared/format.ts';
import { STOP_SIGNALS } from '../client/stop-signals.ts';
import type { Service } from './service/protocol.ts';

/** Runs outlive the window. Before it closes on some that it set going, it asks whether they should. */
export function askBeforeClosing(window: BrowserWindow, service: Service): void {
  let state: 'open' | 'asking' | 'closing' = 'open';

  async function mayClose(): Promise<boolean> {
    const count = await service.countLiveRuns();
    if (count === 0) return true;
    const { response } = await dialog.showMessageBox(window, {
      type: 'question',
      message: `Quit with ${plural(count, 'run')} in progress?`,
      detail:
        'Agents that keep running stay within their budget, and you will find their work here when you come back. If you stop them, finished work is kept, and you can resume later.',
      buttons: ['Keep running and quit', 'Stop and quit', 'Cancel'],
      defaultId: 0,
      cancelId: 2,
    });
    if (response === 1) await service.interruptLiveRuns();
    return response !== 2;
  }

  window.on('close', async (event) => {
    if (state === 'closing') return;
    event.preventDefault();
    if (state === 'asking') return;
    state = 'asking';
    // A journal that cannot be read must not keep the window open.
    state = (await mayClose().catch(() => true)) ? 'closing' : 'open';
    if (state === 'closing') window.close();
  });
  // Whoever sends a signal is not there to be asked.
  for (const signal of STOP_SIGNALS) process.on(signal, () => window.isDestroyed() || window.destroy());
}
