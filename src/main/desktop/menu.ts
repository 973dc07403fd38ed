import { Menu, type MenuItemConstructorOptions, nativeTheme } from 'electron';
import { type MenuCommand, THEMES, type Theme } from '../../shared/window/ipc.ts';
import type { Shell } from './service/protocol.ts';
import { readRecent } from './service/recent.ts';
import { setTheme } from './window.ts';

const THEME_LABELS: Record<Theme, string> = { system: 'As the System', light: 'Light', dark: 'Dark' };

/** Call it again when the recent repositories or the theme change. */
export function showMenu(shell: Pick<Shell, 'push'>): void {
  const item = (label: string, command: MenuCommand, accelerator?: string): MenuItemConstructorOptions => ({
    id: command,
    label,
    accelerator,
    click: () => shell.push('menu', command),
  });
  const recent = readRecent().map((folder) => ({
    // A single & would mark the next letter as a key.
    label: folder.replaceAll('&', '&&'),
    click: () => shell.push('menu.recent', { folder }),
  }));
  const themes: MenuItemConstructorOptions[] = THEMES.map((theme) => ({
    id: theme,
    type: 'radio',
    label: THEME_LABELS[theme],
    checked: nativeTheme.themeSource === theme,
    click: () => setTheme(theme),
  }));
  const separator = { type: 'separator' } as const;
  const isMac = process.platform === 'darwin';

  const menu = Menu.buildFromTemplate([
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        item('New Prompt…', 'compose', 'CmdOrCtrl+N'),
        item('Project Defaults…', 'defaults'),
        separator,
        item('Open Repository…', 'open', 'CmdOrCtrl+O'),
        { id: 'recent', label: 'Open Recent', enabled: recent.length > 0, submenu: recent },
        item('Close Repository', 'close'),
        separator,
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        item('Command Palette…', 'palette', 'CmdOrCtrl+K'),
        separator,
        item('Home', 'home', 'CmdOrCtrl+Shift+H'),
        item('Plan', 'plan', 'CmdOrCtrl+1'),
        item('Run', 'run', 'CmdOrCtrl+2'),
        item('Review', 'review', 'CmdOrCtrl+3'),
        item('Agents', 'agents', 'CmdOrCtrl+4'),
        separator,
        { label: 'Theme', submenu: themes },
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'togglefullscreen' },
        separator,
        { role: 'reload' },
        { role: 'toggleDevTools' },
      ],
    },
    { role: 'windowMenu' },
    { role: 'help', submenu: [item('Keyboard Shortcuts', 'shortcuts', 'CmdOrCtrl+/')] },
  ]);
  Menu.setApplicationMenu(menu);
}
