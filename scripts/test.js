// npm test                        both suites
// npm test -- engine [ARGS]       Vitest alone: all but the window
// npm test -- window [ARGS]       Playwright alone
// Add --full for the slow tests and every case too, and --no-build to test the last build.
import { join } from 'node:path';
import { ensureCondaTools } from './conda-tools.js';
import { ensureDependencies } from './dependencies.js';
import { build, setUp } from './prepare.js';
import { binOf, exitStatusOf, main, root, SetupError } from './shell.js';
import { ensureTestTools, ensureXvfb, hasDisplay } from './system-packages.js';

/** @typedef {(runtime: import('./electron-runtime.js').Runtime, args: string[]) => Promise<number>} Suite */

// Tests start the launcher as a user would, on the Node that runs npm.
/** @type {NodeJS.ProcessEnv} */
const env = { ...process.env, FANFOLD_TEST_NODE: process.execPath };

/** @type {Record<string, Suite>} */
const suites = {
  // On Electron's Node, because Vitest and the engine need Node 22.14 or later. `.ci/newest` brings one of its own.
  engine: ({ executable }, args) =>
    exitStatusOf(env.FANFOLD_TEST_PATH ? process.execPath : executable, [binOf('vitest'), 'run', ...args], {
      cwd: root,
      env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    }),

  async window({ dist }, args) {
    const playwright = [binOf('@playwright/test', 'playwright'), 'test', ...args];
    const options = {
      cwd: root,
      env: { ...env, ELECTRON_OVERRIDE_DIST_PATH: dist },
    };
    if (hasDisplay()) return exitStatusOf(process.execPath, playwright, options);
    await ensureXvfb();
    return exitStatusOf('xvfb-run', ['-a', '-s', '-screen 0 1600x1000x24', process.execPath, ...playwright], options);
  },
};

await main(async () => {
  const [name, ...args] = process.argv.slice(2).filter((arg) => arg !== '--no-build' && arg !== '--full');
  if (process.argv.includes('--full')) env.FANFOLD_TEST_FULL = '1';
  const chosen = Object.entries(suites).filter(([key]) => name === undefined || key === name);
  if (chosen.length === 0) throw new SetupError(`There is no test suite "${name}". Choose engine or window.`);

  // Side by side, since each mostly waits for the network.
  const [runtime, tools] = await Promise.all([
    setUp(),
    ensureCondaTools(),
    ...['agents', 'temporal'].map((folder) => ensureDependencies(join(root, 'test', folder))),
  ]);
  env.FANFOLD_TEST_TOOLS = tools;
  await ensureTestTools();
  if (!process.argv.includes('--no-build')) await build();
  // Side by side, since the window's tests leave a core idle much of the time.
  const statuses = await Promise.all(chosen.map(([, suite]) => suite(runtime, args)));
  return statuses.find((status) => status !== 0) ?? 0;
});
