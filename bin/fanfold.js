#!/usr/bin/env node
// The engine needs Node 22.14. On an older Node this file starts itself again on Electron's.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { compileCache, exitStatusOf, main, root, SetupError } from '../scripts/shell.js';

const cli = new URL('../out/main/cli.js', import.meta.url);
// better-sqlite3 is built for Node-API 10, which came with Node 22.14 and 23.6, and crashes without it.
const isRecentNode = Number(process.versions.napi) >= 10;

const isDesktopBuild = process.versions.electron !== undefined && /[\\/]resources[\\/]app$/i.test(root);

async function findElectron() {
  if (isDesktopBuild) return process.execPath;
  const { ensureElectron } = await import('../scripts/electron-runtime.js');
  return ensureElectron().executable;
}

async function relaunch() {
  return exitStatusOf(await findElectron(), [fileURLToPath(import.meta.url), ...process.argv.slice(2)], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    // The channel carries nothing. It closes when this process dies, however it dies.
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
  });
}

async function runHere() {
  if (process.versions.electron && process.channel) {
    process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
    process.channel.unref();
  }
  delete process.env.ELECTRON_RUN_AS_NODE;
  // Imported here, since Node 20 lacks it. Compiling the bundle is a good part of a short command's time.
  const { enableCompileCache } = await import('node:module');
  // Writing into a signed app would break its signature.
  if (!isDesktopBuild) enableCompileCache(compileCache);
  const { runCli } = await import(cli.href);
  return runCli(process.argv, { findElectron });
}

await main(async () => {
  if (!existsSync(cli)) throw new SetupError(`Fanfold is not built yet. Run \`npm run build\` in ${root}.`);
  return isRecentNode ? runHere() : relaunch();
});
// A host's compaction must not fail with its hook, even where Fanfold could not start.
if (process.argv[2] === 'hook' && process.argv[3] === 'compact') process.exitCode = 0;
