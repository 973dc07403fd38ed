import { rmSync } from 'node:fs';
import { ensureDependencies } from './dependencies.js';
import { ensureElectron } from './electron-runtime.js';
import { binOf, compileCache, root, run } from './shell.js';
import { ensureBubblewrap, ensureElectronLibraries } from './system-packages.js';

/** Installs whatever is missing for a build and returns the Electron runtime. */
export async function setUp() {
  await ensureDependencies(root);
  const runtime = ensureElectron();
  await ensureElectronLibraries(runtime.executable);
  await ensureBubblewrap();
  return runtime;
}

export async function build() {
  // Each build names its chunks anew, so the last one's entries would only pile up.
  rmSync(compileCache, { recursive: true, force: true });
  await run(process.execPath, [binOf('electron-vite'), 'build', '--logLevel', 'warn']);
  await run(process.execPath, [binOf('typescript', 'tsc'), '-p', 'tsconfig.types.json']);
}
