import { FanfoldError } from '../../shared/problem.ts';
import type { Args, Bridge, Channel, Replies } from '../../shared/window/ipc.ts';

declare global {
  interface Window {
    fanfold: Bridge;
  }
}

/** Asks the main process. A refusal is thrown as a `FanfoldError`. */
export async function request<C extends Channel>(channel: C, args: Args<C>): Promise<Replies[C]> {
  const reply = await window.fanfold.request(channel, args);
  if (reply.ok) return reply.value;
  throw new FanfoldError(reply.problem.code, reply.problem);
}

export const subscribe: Bridge['subscribe'] = window.fanfold.subscribe;
