import { setUp } from './prepare.js';
import { binOf, exitStatusOf, main, root } from './shell.js';

await main(async () => {
  const { executable } = await setUp();
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  // Chromium refuses to start its sandbox as root.
  const sandbox = process.getuid?.() === 0 ? ['--noSandbox'] : [];
  return exitStatusOf(
    process.execPath,
    [binOf('electron-vite'), 'dev', '--watch', ...sandbox, ...process.argv.slice(2)],
    { cwd: root, env: { ...env, ELECTRON_EXEC_PATH: executable } },
  );
});
