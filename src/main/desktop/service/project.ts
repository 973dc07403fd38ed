import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { FanfoldError } from '../../../shared/problem.ts';
import { createDemo } from '../../project/starters/demo.ts';
import type { Handlers } from './desktop.ts';
import { readRecent } from './recent.ts';

export const projectHandlers: Handlers<'project'> = {
  async 'project.current'(_args, desktop) {
    await desktop.refresh();
    return desktop.opened();
  },

  async 'project.browse'(_args, desktop) {
    // Beside the last one. With no path, the dialog would open in Downloads.
    const [latest] = readRecent();
    const defaultPath = latest ? dirname(latest) : homedir();
    const folder = await desktop.shell.chooseToOpen({
      title: 'Open a git repository',
      defaultPath,
      properties: ['openDirectory'],
    });
    if (folder) await desktop.open(folder);
    return desktop.opened();
  },

  // The page cannot name a folder of its own: only one that the person chose before.
  async 'project.reopen'({ folder }, desktop) {
    if (!readRecent().includes(folder)) {
      throw new FanfoldError('refused', {
        message: `${folder} is not among the recent repositories.`,
        next: 'Choose it with Open a repository.',
      });
    }
    await desktop.open(folder);
    return desktop.opened();
  },

  async 'project.close'(_args, desktop) {
    desktop.close();
    return desktop.opened();
  },

  'project.theme': ({ theme }, { shell }) => shell.setTheme(theme),

  async 'project.demo'(_args, desktop) {
    const demo = await createDemo(desktop.engine);
    await desktop.open(demo.folder);
    const { runId } = await desktop.ownRuns.start({ kind: 'plan', ...demo });
    return { ...(await desktop.opened()), runId };
  },
};
