import { join } from 'node:path';
import { app, BrowserWindow, nativeTheme, shell } from 'electron';
import { isWebLink } from '../../shared/web-link.ts';
import { PAGE_URL, pageSession } from './page.ts';

export function createWindow(): BrowserWindow {
  const window = new BrowserWindow({
    title: 'Fanfold',
    icon: join(app.getAppPath(), 'resources', 'icon.png'),
    width: 1440,
    height: 900,
    minWidth: 1024,
    minHeight: 700,
    useContentSize: true,
    autoHideMenuBar: true,
    // The page's own background, so that it does not open with a flash.
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#0f1115' : '#f6f7f9',
    webPreferences: {
      session: pageSession(),
      preload: join(app.getAppPath(), 'out', 'preload', 'index.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  });

  const contents = window.webContents;
  contents.on('will-frame-navigate', (event) => {
    if (event.url !== PAGE_URL) event.preventDefault();
  });
  contents.setWindowOpenHandler(({ url }) => {
    if (isWebLink(url)) shell.openExternal(url).catch(() => {});
    return { action: 'deny' };
  });
  // The page holds no state of a run, so a new one picks up where a crashed one left off.
  contents.on('render-process-gone', (_event, { reason }) => {
    if (reason === 'crashed' || reason === 'oom' || reason === 'killed') contents.reload();
  });
  return window;
}
