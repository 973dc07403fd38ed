import { join } from 'node:path';
import { build, setUp } from './prepare.js';
import { exitStatusOf, main, root } from './shell.js';

await main(async () => {
  await setUp();
  await build();
  // npm moves to the package's folder; a relative DIR means the folder that the user typed it in.
  return exitStatusOf(process.execPath, [join(root, 'bin', 'fanfold.js'), ...process.argv.slice(2)], {
    cwd: process.env.INIT_CWD ?? root,
  });
});
