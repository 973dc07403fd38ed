import { build, setUp } from './prepare.js';
import { main } from './shell.js';

await main(async () => {
  await setUp();
  await build();
});
