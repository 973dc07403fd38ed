// npm run bench                  every row
// npm run bench -- NAME…         those rows
// Add --no-build to measure the last build, and --rounds N for more or fewer than five.
import { join } from 'node:path';
import { ensureCondaTools } from './conda-tools.js';
import { ensureDependencies } from './dependencies.js';
import { build, setUp } from './prepare.js';
import { exitStatusOf, main, root } from './shell.js';
import { ensureXvfb, hasDisplay } from './system-packages.js';

await main(async () => {
  const [{ executable }, tools] = await Promise.all([
    setUp(),
    ensureCondaTools(),
    ensureDependencies(join(root, 'test', 'temporal')),
  ]);
  if (!process.argv.includes('--no-build')) await build();
  const args = process.argv.slice(2).filter((arg) => arg !== '--no-build');
  const bench = [join(root, 'bench', 'main.ts'), ...args];
  const options = { env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', FANFOLD_TEST_TOOLS: tools } };
  if (hasDisplay()) return exitStatusOf(executable, bench, options);
  await ensureXvfb();
  return exitStatusOf('xvfb-run', ['-a', '-s', '-screen 0 1600x1000x24', executable, ...bench], options);
});
