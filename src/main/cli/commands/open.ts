import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { FanfoldError } from '../../../shared/problem.ts';
import { nearestWord } from '../../../shared/text.ts';
import { packageRoot } from '../../process/package-paths.ts';
import { hasDisplay } from '../../process/platform.ts';
import { locateProject } from '../../project/repository/project.ts';

export async function openWindow(
  dir: string | undefined,
  { launcher, commands, extra }: { launcher: Launcher; commands: string[]; extra: string[] },
): Promise<number> {
  if (dir !== undefined && (extra.length > 0 || !existsSync(dir))) {
    const meant = nearestWord(dir, commands);
    throw new FanfoldError('bad_input', {
      message: extra.length > 0 ? `There is no command "${dir}".` : `"${dir}" is neither a command nor a folder.`,
      next: meant ? `Did you mean \`fanfold ${meant}\`?` : '`fanfold --help` lists the commands.',
    });
  }
  const folder = dir === undefined ? undefined : (await locateProject(dir)).folder;
  return launchWindow(launcher.findElectron, folder);
}

/** Starts the desktop app and gives its exit status. */
async function launchWindow(findElectron: () => Promise<string>, folder: string | undefined): Promise<number> {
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

/** What bin/fanfold.js knows and the bundle does not. */
export interface Launcher {
  findElectron(): Promise<string>;
}
