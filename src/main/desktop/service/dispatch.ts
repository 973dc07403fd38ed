import { z } from 'zod';
import { FanfoldError } from '../../../shared/problem.ts';
import { type Channel, requests } from '../../../shared/window/ipc.ts';
import { agentsHandlers } from './agents.ts';
import { checkRun } from './confine.ts';
import type { Desktop, Handlers } from './desktop.ts';
import { homeHandlers } from './home.ts';
import { planHandlers } from './plan.ts';
import { projectHandlers } from './project.ts';
import { promptHandlers } from './prompt.ts';
import { pullHandlers } from './pull.ts';
import { reviewHandlers } from './review.ts';
import { runHandlers } from './run.ts';

const handlers: Handlers = {
  ...agentsHandlers,
  ...projectHandlers,
  ...runHandlers,
  ...reviewHandlers,
  ...planHandlers,
  ...promptHandlers,
  ...pullHandlers,
  ...homeHandlers,
};

/** A wait before these could let one overtake another, so their handlers call `checkRun` themselves. */
const TAKEN_IN_ORDER: readonly Channel[] = ['review.keep', 'review.tick', 'review.untick', 'run.search'];

function isChannel(name: unknown): name is Channel {
  return typeof name === 'string' && Object.hasOwn(requests, name);
}

export async function dispatch(channel: unknown, args: unknown, desktop: Desktop): Promise<unknown> {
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
