// What the service may have the main thread do.

import { app, type BrowserWindow, clipboard, dialog, Notification } from 'electron';
import { showMenu } from './menu.ts';
import type { RunNotice, Service, Shell } from './service/protocol.ts';
import { setTheme } from './window.ts';

export function openShell(window: BrowserWindow, open: Service['open']): Shell {
  // The latest of each run. One that is garbage-collected no longer answers a click.
  const shown = new Map<string, Notification>();

  async function showRun({ folder, runId }: RunNotice): Promise<void> {
    if (window.isDestroyed()) return;
    window.show();
    // If the folder has gone since, there is only the window to show.
    await open(folder).then(
      () => shell.push('run.show', { runId }),
      () => undefined,
    );
  }

  function askForAttention(): void {
    if (window.isDestroyed() || window.isFocused()) return;
    if (app.dock) app.dock.bounce();
    else window.flashFrame(true);
  }
  window.on('focus', () => window.flashFrame(false));

  const shell: Shell = {
    async push(name, payload) {
      if (!window.isDestroyed()) window.webContents.send(`push:${name}`, payload);
    },
    chooseToOpen: async (options) => (await dialog.showOpenDialog(window, options)).filePaths[0],
    async chooseToSave(options) {
      const { canceled, filePath } = await dialog.showSaveDialog(window, options);
      return canceled ? undefined : filePath;
    },
    async inform(message, detail) {
      await dialog.showMessageBox(window, { type: 'info', message, detail, buttons: ['OK'] });
    },
    copy: async (text) => clipboard.writeText(text),
    async setTheme(theme) {
      setTheme(theme);
      showMenu(shell);
    },
    setBadge: async (count) => void app.setBadgeCount(count),
    refreshMenu: async () => showMenu(shell),
    async notify(notice) {
      if (!Notification.isSupported()) return askForAttention();
      const notification = new Notification({ title: notice.title, body: notice.body });
      notification.on('click', () => showRun(notice));
      // macOS shows none for an app that is not signed.
      notification.on('failed', askForAttention);
      shown.get(notice.runId)?.close();
      shown.set(notice.runId, notification);
      notification.show();
    },
  };
  return shell;
}
