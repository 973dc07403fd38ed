import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** @typedef {ReturnType<typeof openSite>} Site */

/**
 * An empty folder outside the checkout, and an environment with a home of its own and none of this one's secrets.
 * @param {import('../electron-runtime.js').Runtime} runtime
 */
export function openSite(runtime) {
  const dir = mkdtempSync(join(tmpdir(), 'fanfold-install-'));
  const [home, bin] = [join(dir, 'home'), join(dir, 'bin')];
  for (const folder of [home, bin]) mkdirSync(folder);
  symlinkSync(process.execPath, join(bin, 'node'));
  const display = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'].filter((name) => process.env[name]);
  /** @type {Record<string, string>} */
  const env = {
    ...Object.fromEntries(display.map((name) => [name, process.env[name] ?? ''])),
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    LANG: 'C.UTF-8',
    // Spares each install its own download.
    ELECTRON_OVERRIDE_DIST_PATH: runtime.dist,
  };
  return { dir, home, env, runtime, remove: () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }) };
}
