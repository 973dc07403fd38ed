// The window's size, place and colours, kept for its next opening. Failing to read or write them is no error.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, type BrowserWindow, nativeTheme, screen } from 'electron';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { THEMES, type Theme } from '../../shared/window/ipc.ts';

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
  try {
    return WindowState.parse(JSON.parse(readFileSync(stateFile(), 'utf8')));
  } catch {
    return {};
  }
}

function keep(changes: WindowState): void {
  try {
    writeFileAtomic.sync(stateFile(), JSON.stringify({ ...read(), ...changes }), { fsync: false });
  } catch {
    // The next window opens as a first one does.
  }
}

export function setTheme(theme: Theme): void {
  nativeTheme.themeSource = theme;
  keep({ theme });
}

export function restoreTheme(): void {
  nativeTheme.themeSource = read().theme ?? 'system';
}

/** Puts the window where the last one was, as far as the screens of today allow, and notes where it ends. */
export function rememberPlace(window: BrowserWindow): void {
  const { bounds, isMaximized } = read();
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
