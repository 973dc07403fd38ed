import { existsSync } from 'node:fs';
import { FanfoldError } from '../../../shared/problem.ts';
import { nearestWord } from '../../../shared/text.ts';
import { launchWindow } from '../../client/launch-window.ts';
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

/** What bin/fanfold.js knows and the bundle does not. */
export interface Launcher {
  findElectron(): Promise<string>;
}
