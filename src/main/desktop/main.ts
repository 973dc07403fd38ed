// Started as `electron <package root> [switches] [DIR]`. A desktop build needs no package root.

import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { app, type BrowserWindow, dialog, ipcMain } from 'electron';
import { describeProblem, FanfoldError, toProblem } from '../../shared/problem.ts';
import { entryPath } from '../process/package-paths.ts';
import { windowDir } from '../storage/data-folder.ts';
import { isPageUrl, PAGE_URL, registerPageScheme } from './page.ts';
import { askBeforeClosing } from './quit.ts';
import { connect, replyOf, type Service } from './service/protocol.ts';
import { openShell } from './shell.ts';
import { createWindow } from './window.ts';

function folderArgument(): string | undefined {
  const [first, second] = process.argv.slice(1).filter((argument) => !argument.startsWith('-'));
  const folder = app.isPackaged && first !== app.getAppPath() ? first : second;
  return folder && resolve(folder);
}

async function start(): Promise<void> {
  const userData = windowDir();
  mkdirSync(userData, { recursive: true, mode: 0o700 });
  app.setPath('userData', userData);
  registerPageScheme();

  const thread = new Worker(entryPath('window-service'));
  thread.on('error', fail);
  await app.whenReady();
  const window = createWindow();
  const shell = openShell(window, (folder) => service.open(folder));
  const service: Service = connect<Service>(thread, shell);
  await shell.refreshMenu();
  await service.launch(folderArgument());

  serveRequests(window, service);
  askBeforeClosing(window, service);
  window.webContents.on('did-navigate', () => service.endPage());
  // The answer comes after the service has taken the page's last requests, which may save what was typed.
  app.on('window-all-closed', () => service.endPage().finally(() => app.quit()));
  // A reload during the first load rejects this, and is no failure.
  window.loadURL(PAGE_URL).catch(() => {});
}

/** Passes the page's requests on to the service, which parses them. */
function serveRequests(window: BrowserWindow, service: Service): void {
  ipcMain.handle('request', ({ senderFrame }, channel: unknown, args: unknown) =>
    replyOf(async () => {
      if (senderFrame === window.webContents.mainFrame && isPageUrl(senderFrame.url))
        return service.request(channel, args);
      throw new FanfoldError('refused', { message: "Only Fanfold's own page may send requests." });
    }),
  );
}

async function fail(error: unknown): Promise<void> {
  const message = describeProblem(toProblem(error));
  process.stderr.write(`fanfold: ${message}\n`);
  await app.whenReady();
  dialog.showErrorBox('Fanfold cannot go on', message);
  app.exit(1);
}

// No top-level await: Electron holds back `ready` until this module has finished.
start().catch(fail);
