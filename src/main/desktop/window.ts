import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, BrowserWindow, nativeTheme, screen, shell } from 'electron';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { ignoringErrors } from '../../shared/problem.ts';
import { isWebLink } from '../../shared/web-link.ts';
import { THEMES, type Theme } from '../../shared/window/ipc.ts';
import { PAGE_URL, pageSession } from './page.ts';

/** Kept for the next opening. Failing to read or write it is no error. */
const WindowState = z.object({
  theme: z.enum(THEMES).optional(),
  bounds: z.object({ x: z.int(), y: z.int(), width: z.int().positive(), height: z.int().positive() }).optional(),
  isMaximized: z.boolean().optional(),
});
type WindowState = z.output<typeof WindowState>;

function stateFile(): string {
  return join(app.getPath('userData'), 'state.json');
}

function read(): WindowState {
  return ignoringErrors(() => WindowState.parse(JSON.parse(readFileSync(stateFile(), 'utf8')))) ?? {};
}

function keep(changes: WindowState): void {
  ignoringErrors(() => writeFileAtomic.sync(stateFile(), JSON.stringify({ ...read(), ...changes }), { fsync: false }));
}

export function setTheme(theme: Theme): void {
  nativeTheme.themeSource = theme;
  keep({ theme });
}

export function createWindow(): BrowserWindow {
  const last = read();
  nativeTheme.themeSource = last.theme ?? 'system';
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
  rememberPlace(window, last);
  return window;
}

/** Puts the window where the last one was, as far as the screens of today allow, and notes where it ends. */
function rememberPlace(window: BrowserWindow, { bounds, isMaximized }: WindowState): void {
  if (bounds) {
    const area = screen.getDisplayMatching(bounds).workArea;
    const [width, height] = [Math.min(bounds.width, area.width), Math.min(bounds.height, area.height)];
    const x = Math.max(area.x, Math.min(bounds.x, area.x + area.width - width));
    const y = Math.max(area.y, Math.min(bounds.y, area.y + area.height - height));
    window.setBounds({ x, y, width, height });
  }
  if (isMaximized) window.maximize();
  window.on('close', () => keep({ bounds: window.getNormalBounds(), isMaximized: window.isMaximized() }));
}
