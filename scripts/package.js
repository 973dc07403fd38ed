// npm run package                    an unpacked desktop build for this platform, in dist/
// npm run package -- --installers    also its archive, disk image or installer
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureDependencies } from './dependencies.js';
import { packedFiles } from './packed-files.js';
import { build, setUp } from './prepare.js';
import { main, root, run, SetupError, say } from './shell.js';

/**
 * The app is the npm package, less what only npm needs.
 * @param {string} dir
 */
function stage(dir) {
  for (const file of packedFiles()) cpSync(join(root, file), join(dir, file));
  const { name, version, description, license, type, main } = JSON.parse(
    readFileSync(join(dir, 'package.json'), 'utf8'),
  );
  const manifest = { name, productName: 'Fanfold', version, description, license, type, main };
  writeFileSync(join(dir, 'package.json'), JSON.stringify(manifest, null, 2));
}

await main(async () => {
  const args = process.argv.slice(2);
  const unknown = args.find((arg) => arg !== '--installers');
  if (unknown) throw new SetupError(`There is no option ${unknown}. The only one is --installers.`);

  const { dist } = await setUp();
  await ensureDependencies(join(root, 'packaging'));
  await build();
  const app = mkdtempSync(join(tmpdir(), 'fanfold-app-'));
  try {
    stage(app);
    await run(process.execPath, [join(root, 'packaging', 'build.js'), '--app', app, '--electron', dist, ...args]);
  } finally {
    rmSync(app, { recursive: true, force: true });
  }
  say(`the desktop build is in ${join(root, 'dist')}`);
});
