// npm run bench                  every row
// npm run bench -- NAME…         those rows
// Add --no-build to measure the last build, and --rounds N for more or fewer than five.
import { join } from 'node:path';
import { build, setUp } from './prepare.js';
import { exitStatusOf, main, root } from './shell.js';

await main(async () => {
  const { executable } = await setUp();
  if (!process.argv.includes('--no-build')) await build();
  const args = process.argv.slice(2).filter((arg) => arg !== '--no-build');
  return exitStatusOf(executable, [join(root, 'bench', 'main.ts'), ...args], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
  });
});
