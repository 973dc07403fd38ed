// Started as `electron <package root> [switches] [DIR]`. A desktop build needs no package root.
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { app, dialog } from 'electron';
import { describeProblem, toProblem } from '../../shared/problem.ts';
import { dataFolder } from '../storage/data-folder.ts';
import { openEngine } from '../storage/engine.ts';
import { Desktop } from './handlers/desktop.ts';
import { serveRequests } from './ipc.ts';
import { showMenu } from './menu.ts';
import { notifyOfRuns } from './notifications.ts';
import { PAGE_URL, registerPageScheme } from './page.ts';
import { createWindow } from './window.ts';
import { rememberPlace, restoreTheme } from './window-state.ts';

function folderArgument(): string | undefined {
  const [first, second] = process.argv.slice(1).filter((argument) => !argument.startsWith('-'));
  const folder = app.isPackaged && first !== app.getAppPath() ? first : second;
  return folder && resolve(folder);
}

async function start(): Promise<void> {
  const userData = join(dataFolder(), 'window');
  mkdirSync(userData, { recursive: true, mode: 0o700 });
  app.setPath('userData', userData);
  registerPageScheme();

  const [engine] = await Promise.all([openEngine(), app.whenReady()]);
  restoreTheme();
  const window = createWindow();
  rememberPlace(window);
  const desktop = new Desktop(engine, window);
  await showMenu(desktop);
  serveRequests(desktop);
  void notifyOfRuns(desktop);
  app.on('window-all-closed', () => app.quit());

  const folder = folderArgument();
  if (folder) await desktop.openAtLaunch(folder);
  // A reload during the first load rejects this, and is no failure.
  window.loadURL(PAGE_URL).catch(() => {});
}

// No top-level await: Electron holds back `ready` until this module has finished.
start().catch(async (error: unknown) => {
  const message = describeProblem(toProblem(error));
  process.stderr.write(`fanfold: ${message}\n`);
  await app.whenReady();
  dialog.showErrorBox('Fanfold could not start', message);
  app.exit(1);
});
