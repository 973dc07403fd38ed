// `npm pack` runs this as `prepack`. An install from a git URL runs only `prepare`, which passes --if-missing.
// Neither needs the Electron runtime.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureDependencies, INSTALLING } from './dependencies.js';
import { build } from './prepare.js';
import { main, root } from './shell.js';

await main(async () => {
  if (!process.argv.includes('--if-missing')) await ensureDependencies(root);
  else if (process.env[INSTALLING] || existsSync(join(root, 'out', 'types'))) return;
  await build();
});
