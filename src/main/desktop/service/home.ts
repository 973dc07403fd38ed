import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inboxOf } from '../../../shared/run/views/inbox.ts';
import { spendByDay } from '../../../shared/run/views/spending.ts';
import type { Home } from '../../../shared/window/prompt-requests.ts';
import type { Desktop, Handlers } from './desktop.ts';

const DAYS_SHOWN = 30;
const COUNT_EVERY_MS = 2000;

export const homeHandlers: Handlers<'home'> = {
  async 'home.read'(_args, { history }) {
    const [runs, now] = [await history.all(), new Date()];
    const days = Array.from({ length: DAYS_SHOWN }, (_, day) =>
      new Date(now.getFullYear(), now.getMonth(), now.getDate() - (DAYS_SHOWN - 1) + day).getTime(),
    );
    return JSON.stringify({
      inbox: inboxOf(runs, now.getTime()),
      days,
      spending: spendByDay(runs, days),
    } satisfies Home);
  },

  async 'home.open'({ run }, desktop) {
    const { project, folder } = (await desktop.history.read(run)).info;
    if ((await desktop.opened()).project?.top !== project) await desktop.open(existsSync(folder) ? folder : project);
  },

  'home.dismiss': ({ run }, { ownRuns }) => ownRuns.send(run, { type: 'dismiss' }),
};

/** Keeps the number of runs that need the person on the app's icon, and in the page. */
export async function countNeeds({ history, shell }: Desktop): Promise<void> {
  for (let shown = 0; ; await sleep(COUNT_EVERY_MS, undefined, { ref: false })) {
    // The home view reports a journal that cannot be read.
    const count = inboxOf(await history.all().catch(() => []), Date.now()).needs_you.length;
    if (count !== shown) await shell.setBadge(count);
    shown = count;
    await shell.push('home.count', count);
  }
}
