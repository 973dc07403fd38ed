// The desktop build: all that differs between platforms is in this file and in command/.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'electron-builder';
import { root } from '../scripts/shell.js';

const { app, electron, installers } = parseArgs({
  options: { app: { type: 'string' }, electron: { type: 'string' }, installers: { type: 'boolean' } },
}).values;

const command = (name) => ({ from: join(root, 'packaging', 'command', name), to: join('bin', name) });

const PLATFORMS = {
  // No AppImage: its folder exists only while it runs, and hooks and detached runs need a path that lasts.
  linux: {
    target: 'tar.gz',
    executableName: 'fanfold-desktop',
    category: 'Development',
    extraResources: [command('fanfold')],
  },
  mac: { target: 'dmg', category: 'public.app-category.developer-tools', extraResources: [command('fanfold')] },
  win: { target: 'nsis', extraResources: [command('fanfold.cmd')] },
};

const FUSES = {
  // The command, the supervisor, scripts, hooks and the MCP server all run on the app's own Node.
  runAsNode: true,
  enableNodeOptionsEnvironmentVariable: false,
  enableNodeCliInspectArguments: false,
  // The page comes from a scheme of its own.
  grantFileProtocolExtraPrivileges: false,
  // Flipping a fuse breaks Electron's signature, without which Apple silicon runs nothing.
  resetAdHocDarwinSignature: true,
};

await build({
  projectDir: app,
  dir: !installers,
  publish: 'never',
  config: {
    appId: 'app.fanfold.desktop',
    productName: 'Fanfold',
    icon: join(root, 'resources', 'icon.png'),
    directories: { output: join(root, 'dist') },
    electronDist: electron,
    electronVersion: readFileSync(join(electron, 'version'), 'utf8').trim().replace(/^v/, ''),
    electronFuses: FUSES,
    electronLanguages: ['en', 'en-US'],
    // The demo's repository is copied and its agent run as plain files. With runAsNode, an archive guards nothing.
    asar: false,
    files: ['**/*', '!out/types', '!examples'],
    // The one dependency that is not in the bundle. Its Node-API binary needs no rebuild.
    npmRebuild: false,
    extraResources: {
      from: join(root, 'node_modules', 'better-sqlite3'),
      to: 'app/node_modules/better-sqlite3',
      filter: ['package.json', 'LICENSE', 'lib/**', `prebuilds/${process.platform}-${process.arch}.node`],
    },
    afterPack: ({ packager, appOutDir }) =>
      rmSync(join(packager.getResourcesDir(appOutDir), 'default_app.asar'), { force: true }),
    ...PLATFORMS,
  },
});
