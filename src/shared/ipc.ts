// All that the window may ask of the main process, and all that it is told unasked.
import { z } from 'zod';
import type { Problem } from './problem.ts';
import type { Project } from './project.ts';

const nothing = z.strictObject({});
const path = z
  .string()
  .min(1)
  .max(4096)
  .refine((text) => !text.includes('\0'), 'A path cannot hold a NUL character');

/** The arguments of each request. The main process parses them on arrival. */
export const requests = {
  'project.current': nothing,
  'project.choose': nothing,
  'project.reopen': z.strictObject({ folder: path }),
  'project.close': nothing,
};

export interface Replies {
  'project.current': Opened;
  'project.choose': Opened;
  'project.reopen': Opened;
  'project.close': Opened;
}

export interface Pushes {
  /** The person chose a menu item that the renderer carries out. */
  menu: MenuCommand;
}

export type MenuCommand = 'open' | 'close' | 'plan' | 'run' | 'review';

/** What the window has open. */
export interface Opened {
  project?: Project;
  /** Folders opened before, latest first. */
  recent: string[];
  /** Why the folder named on the command line could not be opened. */
  problem?: Problem;
}

export type Channel = keyof typeof requests;
export type Args<C extends Channel> = z.output<(typeof requests)[C]>;

/** An error travels as data, because a thrown one loses its fields on the way. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; problem: Problem };

/** What the preload script exposes as `window.fanfold`. */
export interface Bridge {
  request<C extends Channel>(channel: C, args: Args<C>): Promise<Reply<Replies[C]>>;
  /** Returns a function that ends the subscription. */
  subscribe<P extends keyof Pushes>(name: P, listener: (payload: Pushes[P]) => void): () => void;
}
