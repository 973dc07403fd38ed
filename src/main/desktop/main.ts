// Started as `electron <package root> [switches] [DIR]`. A desktop build needs no package root.

import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { app, dialog } from 'electron';
import { describeProblem, toProblem } from '../../shared/problem.ts';
import { entryPath } from '../process/package-paths.ts';
import { windowDir } from '../storage/data-folder.ts';
import { serveRequests } from './ipc.ts';
import { PAGE_URL, registerPageScheme } from './page.ts';
import { askBeforeClosing } from './quit.ts';
import type { Service } from './service/protocol.ts';
import { connect } from './service/protocol.ts';
import { openShell } from './shell.ts';
import { createWindow } from './window.ts';
import { rememberPlace, restoreTheme } from './window-state.ts';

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
  restoreTheme();
  const window = createWindow();
  rememberPlace(window);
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

async function fail(error: unknown): Promise<void> {
  const message = describeProblem(toProblem(error));
  process.stderr.write(`fanfold: ${message}\n`);
  await app.whenReady();
  dialog.showErrorBox('Fanfold cannot go on', message);
  app.exit(1);
}

// No top-level await: Electron holds back `ready` until this module has finished.
start().catch(fail);
