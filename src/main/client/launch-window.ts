import { execa } from 'execa';
import { FanfoldError } from '../../shared/problem.ts';
import { packageRoot } from '../process/package-paths.ts';
import { hasDisplay } from '../process/platform.ts';

/** Starts the desktop app and gives its exit status. */
export async function launchWindow(findElectron: () => Promise<string>, folder: string | undefined): Promise<number> {
  if (!hasDisplay()) {
    throw new FanfoldError('refused', {
      message: 'There is no display to open the window on.',
      next: 'Start it from a desktop session, or work at the terminal: `fanfold --help` lists the commands.',
    });
  }
  // Chromium refuses to start its sandbox as root.
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const args = [packageRoot, ...sandbox, ...(folder ? [folder] : [])];
  const { exitCode } = await execa(await findElectron(), args, { stdio: 'inherit', reject: false });
  return exitCode ?? 1;
}
