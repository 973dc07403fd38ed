// The entry of the service's thread.

import { parentPort } from 'node:worker_threads';
import { openEngine } from '../../storage/engine.ts';
import { Desktop } from './desktop.ts';
import { dispatch } from './dispatch.ts';
import { countNeeds } from './home.ts';
import { tellOfRuns } from './news.ts';
import { connect, type Service, type Shell } from './protocol.ts';
import { reviewWrites } from './review.ts';

if (!parentPort) throw new Error('The service runs in a thread of the window’s process.');

let desktop: Desktop;

const shell: Shell = connect<Shell>(parentPort, {
  async launch(folder) {
    desktop = new Desktop(await openEngine(), shell);
    void tellOfRuns(desktop);
    void countNeeds(desktop);
    if (folder) await desktop.openAtLaunch(folder);
  },
  request: (channel, args) => dispatch(channel, args, desktop),
  open: (folder) => desktop.open(folder),
  async endPage() {
    desktop.endSubscriptions();
    desktop.unsavedAgents = [];
    await reviewWrites();
  },
  countLiveRuns: () => desktop.ownRuns.countLive(),
  interruptLiveRuns: () => desktop.ownRuns.interruptAll(),
  unsavedAgents: async () => desktop.unsavedAgents,
} satisfies Service);
