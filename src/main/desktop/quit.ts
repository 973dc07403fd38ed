import { type BrowserWindow, dialog } from 'electron';
import { plural } from '../../shared/format.ts';
import { listNames } from '../../shared/text.ts';
import { STOP_SIGNALS } from '../client/stop-signals.ts';
import type { Service } from './service/protocol.ts';

/** Before the window closes, it asks about unsaved edits of agents, and whether the runs that it set going should go on. */
export function askBeforeClosing(window: BrowserWindow, service: Service): void {
  let state: 'open' | 'asking' | 'closing' = 'open';

  // Unlike a plan's, these edits are kept nowhere, since they may hold a secret.
  async function mayDropEdits(): Promise<boolean> {
    const names = await service.unsavedAgents();
    if (names.length === 0) return true;
    const { response } = await dialog.showMessageBox(window, {
      type: 'question',
      message: `Quit without saving ${listNames(names)}?`,
      detail: 'Your changes on the Agents page would be lost.',
      buttons: ['Discard and quit', 'Cancel'],
      defaultId: 1,
      cancelId: 1,
    });
    return response !== 1;
  }

  async function mayClose(): Promise<boolean> {
    if (!(await mayDropEdits())) return false;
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
