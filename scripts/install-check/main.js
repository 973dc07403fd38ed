// npm run check:install [-- tarball | git | desktop]
// Installs Fanfold each way in an empty folder and uses it there. It takes minutes and needs Linux and the registry.
import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { setUp } from '../prepare.js';
import { exitStatusOf, main, root, run, SetupError, say } from '../shell.js';
import { ensureXvfb, hasDisplay } from '../system-packages.js';
import { openSite } from './site.js';

/** @typedef {import('./site.js').Site} Site */

/**
 * @param {Site} site
 * @param {string} source
 */
async function checkPackage(site, source) {
  const { checkCommands, checkLibrary, checkWindow, debuggableRuntime } = await import('./checks.js');
  await run('npm', ['install', '--prefix', site.dir, '--no-audit', '--no-fund', '--loglevel=error', source]);
  const fanfold = join(site.dir, 'node_modules', '.bin', 'fanfold');
  await checkCommands(site, fanfold);
  checkLibrary(site);
  await checkWindow(site, [fanfold], { ELECTRON_OVERRIDE_DIST_PATH: debuggableRuntime(site) });
}

/** @type {Record<string, (site: Site) => Promise<void>>} */
const ways = {
  async tarball(site) {
    await run('npm', ['pack', '--loglevel=error', '--pack-destination', site.dir]);
    await checkPackage(site, join(site.dir, readdirSync(site.dir).find((name) => name.endsWith('.tgz')) ?? ''));
  },

  // Of what is committed.
  git: (site) => checkPackage(site, `git+${pathToFileURL(root)}`),

  async desktop(site) {
    const { checkCommands, checkWindow, DEBUGGING } = await import('./checks.js');
    await run(process.execPath, [join(root, 'scripts', 'package.js')]);
    const unpacked = process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`;
    const [app, link] = [join(site.dir, 'Fanfold app'), join(site.dir, 'fanfold')];
    cpSync(join(root, 'dist', unpacked), app, { recursive: true });
    symlinkSync(join(app, 'resources', 'bin', 'fanfold'), link);
    // It must need no other runtime.
    const alone = { ...site, env: { ...site.env, ELECTRON_OVERRIDE_DIST_PATH: join(site.dir, 'absent') } };
    await checkCommands(alone, link);
    const argv = [join(app, 'fanfold-desktop'), DEBUGGING, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
    // But for the fuses, the first would wait for a debugger and the second fail to load.
    await checkWindow(alone, [...argv, '--inspect-brk=0'], { NODE_OPTIONS: '--require=./absent.js' });
  },
};

await main(async () => {
  const names = process.argv.slice(2);
  const unknown = names.find((name) => !Object.hasOwn(ways, name));
  if (unknown) throw new SetupError(`There is no check "${unknown}". Choose from ${Object.keys(ways).join(', ')}.`);
  const runtime = await setUp();
  if (!hasDisplay()) {
    await ensureXvfb();
    return exitStatusOf('xvfb-run', [
      '-a',
      '-s',
      '-screen 0 1600x1000x24',
      process.execPath,
      fileURLToPath(import.meta.url),
      ...names,
    ]);
  }
  for (const [name, check] of Object.entries(ways)) {
    if (names.length > 0 && !names.includes(name)) continue;
    const site = openSite(runtime);
    say(`checking the ${name} install in ${site.dir}, which is kept if it fails`);
    await check(site);
    site.remove();
    say(`the ${name} install works`);
  }
  return 0;
});
