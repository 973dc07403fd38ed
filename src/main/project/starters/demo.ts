import { cp, mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { createRepository } from '../../git/repository.ts';
import { AS_NODE } from '../../process/own-runtime.ts';
import { packageRoot } from '../../process/package-paths.ts';
import { demosDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';

export const DEMO_AGENT = 'scripted';

/** Makes a scratch repository with a sample plan, whose agent is a script that calls no model. */
export async function createDemo(engine: Engine): Promise<{ folder: string; file: string }> {
  const source = join(packageRoot, 'resources', 'demo');
  await mkdir(demosDir(engine.home), { recursive: true });
  const folder = join(await mkdtemp(join(demosDir(engine.home), 'demo-')), 'shop-api');
  await cp(join(source, 'repo'), folder, { recursive: true });
  const scripted = {
    harness: 'generic',
    // This very runtime, so that the demo needs no Node on PATH.
    cmd_template: [process.execPath, join(source, 'scripted-agent.js')],
    env: AS_NODE,
    reserve_tokens: 2000,
  };
  const heading = '# The demo agent plays a fixed script. It calls no model and costs nothing.\n';
  const config = stringify({ agents: { [DEMO_AGENT]: scripted } }, { lineWidth: 0 });
  await writeFile(join(folder, '.flow.yaml'), heading + config);
  await createRepository(folder, 'Start the shop API');
  return { folder, file: join(folder, '.fanfold', 'rate-limiting.yaml') };
}
