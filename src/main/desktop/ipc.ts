import { type IpcMainInvokeEvent, ipcMain } from 'electron';
import { z } from 'zod';
import { FanfoldError, toProblem } from '../../shared/problem.ts';
import { type Channel, type Reply, requests } from '../../shared/window/ipc.ts';
import { agentsHandlers } from './handlers/agents.ts';
import { checkRun } from './handlers/confine.ts';
import type { Desktop, Handlers } from './handlers/desktop.ts';
import { hostsHandlers } from './handlers/hosts.ts';
import { planHandlers } from './handlers/plan.ts';
import { plannerHandlers } from './handlers/planner.ts';
import { projectHandlers } from './handlers/project.ts';
import { reviewHandlers } from './handlers/review.ts';
import { runHandlers } from './handlers/run.ts';
import { isPageUrl } from './page.ts';

const handlers: Handlers = {
  ...agentsHandlers,
  ...hostsHandlers,
  ...plannerHandlers,
  ...projectHandlers,
  ...runHandlers,
  ...reviewHandlers,
  ...planHandlers,
};

/** A wait before these could let one overtake another, so their handlers call `checkRun` themselves. */
const TAKEN_IN_ORDER: readonly Channel[] = ['review.keep', 'run.search'];

export function serveRequests(desktop: Desktop): void {
  ipcMain.handle('request', async (event, channel: unknown, args: unknown): Promise<Reply<unknown>> => {
    try {
      checkSender(event, desktop);
      return { ok: true, value: await dispatch(channel, args, desktop) };
    } catch (error) {
      return { ok: false, problem: toProblem(error) };
    }
  });
}

function checkSender({ senderFrame }: IpcMainInvokeEvent, desktop: Desktop): void {
  if (senderFrame === desktop.window.webContents.mainFrame && isPageUrl(senderFrame.url)) return;
  throw new FanfoldError('refused', { message: "Only Fanfold's own page may send requests." });
}

function isChannel(name: unknown): name is Channel {
  return typeof name === 'string' && Object.hasOwn(requests, name);
}

async function dispatch(channel: unknown, args: unknown, desktop: Desktop): Promise<unknown> {
  if (!isChannel(channel)) throw new FanfoldError('bad_input', { message: `There is no request "${channel}".` });
  const parsed = requests[channel].safeParse(args);
  if (!parsed.success) {
    throw new FanfoldError('bad_input', { message: `Bad arguments for ${channel}:\n${z.prettifyError(parsed.error)}` });
  }
  const runId = 'runId' in parsed.data ? parsed.data.runId : undefined;
  if (runId !== undefined && !TAKEN_IN_ORDER.includes(channel)) await checkRun(desktop, runId);
  // The table pairs each schema with its handler, which the compiler cannot follow through a union.
  const handle = handlers[channel] as (args: unknown, desktop: Desktop) => Promise<unknown>;
  return handle(parsed.data, desktop);
}
