#!/usr/bin/env node
// The engine needs Node 22.12. On an older Node this file starts itself again on Electron's.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { exitStatusOf, main, root, SetupError } from '../scripts/shell.js';

const cli = new URL('../out/main/cli.js', import.meta.url);
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);

async function findElectron() {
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
  const { runCli } = await import(cli.href);
  return runCli(process.argv, { findElectron });
}

await main(async () => {
  if (!existsSync(cli)) throw new SetupError(`Fanfold is not built yet. Run \`npm run build\` in ${root}.`);
  return major > 22 || (major === 22 && minor >= 12) ? runHere() : relaunch();
});
