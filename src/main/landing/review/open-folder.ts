// Opens a folder in another program.
// The folder is the program's working directory and never one of its arguments, so its name cannot be misread.
import { once } from 'node:events';
import { execa } from 'execa';
import { FanfoldError } from '../../../shared/problem.ts';
import { findExecutable, userEnvironment } from '../../process/environment.ts';
import { terminals } from '../../process/platform.ts';

export { commandToPaste } from '../../process/platform.ts';

const EDITORS = ['code', 'cursor', 'zed', 'codium', 'subl', 'idea'].map((name): [string, string] => [name, '.']);

export async function openFolder(dir: string, kind: 'editor' | 'terminal'): Promise<void> {
  const env = await userEnvironment();
  const programs = kind === 'editor' ? EDITORS : terminals(env.TERMINAL);
  for (const [name, ...args] of programs) {
    const file = await findExecutable(name, env.PATH);
    if (!file) continue;
    // It is the person's program now, and outlives the window.
    const child = execa(file, args, {
      cwd: dir,
      env,
      extendEnv: false,
      stdio: 'ignore',
      detached: true,
      reject: false,
    });
    child.nodeChildProcess.unref();
    await once(child.nodeChildProcess, 'spawn');
    return;
  }
  throw new FanfoldError('not_found', {
    message: `No ${kind} was found on PATH. Fanfold looked for ${programs.map(([name]) => name).join(', ')}.`,
    next: 'Copy the folder’s path and open it yourself.',
  });
}
