import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { _electron, type ElectronApplication, type Page } from '@playwright/test';

const packageRoot = fileURLToPath(new URL('..', import.meta.url));

/** Opens the built window on `folder`, with `home` as its HOME and none of this machine's settings. */
export async function withWindow<T>(
  folder: string,
  home: string,
  use: (page: Page, app: ElectronApplication) => Promise<T>,
): Promise<T> {
  const display = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]]] : [],
  );
  const app = await _electron.launch({
    executablePath: process.execPath,
    // Chromium refuses to start its sandbox as root.
    args: [packageRoot, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), folder],
    env: { ...Object.fromEntries(display), PATH: '/usr/bin:/bin', HOME: home, FANFOLD_HOME: join(home, 'fanfold') },
  });
  try {
    return await use(await app.firstWindow(), app);
  } finally {
    await app.close();
  }
}
