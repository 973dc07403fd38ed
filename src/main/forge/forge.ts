// What Fanfold needs of a forge. All text in its answers is untrusted.

import type { PullCheck } from '../../shared/run/model/pull.ts';
import type { Api } from './api.ts';

export interface ForgePull {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  title: string;
  body: string;
  author: string;
  /** `repo` is `owner/name`, and absent if that fork was deleted. */
  head: { branch: string; repo?: string };
  base: string;
}

export interface NewPull {
  title: string;
  body: string;
  base: string;
  /** The branch, after `owner:` if it is in a fork. */
  head: string;
  draft: boolean;
}

export interface ForgeComment {
  /** Unique among all kinds of comment on one pull request. */
  id: string;
  author: string;
  body: string;
  url?: string;
  /** `commit` is the one whose lines it counts. */
  place?: { path: string; line?: number; isOld?: boolean; commit?: string };
  isResolved?: boolean;
}

export interface ForgeCheck extends PullCheck {
  /** Asks for what it printed. Empty if the forge does not have that. */
  readLog(): Promise<string>;
}

/** What differs between forges. `common.ts` has the calls that are the same on all. */
export interface Forge {
  api: Api;
  /** `owner/name`. */
  repo: string;
  /** The open pull request from this branch of `repo`. */
  findPull(repo: string, branch: string): Promise<ForgePull | undefined>;
  openPull(pull: NewPull): Promise<ForgePull>;
  /** The reviews that say something, and their comments on lines. */
  reviewComments(number: number): Promise<ForgeComment[]>;
  checks(commit: string): Promise<ForgeCheck[]>;
  mayWrite(user: string): Promise<boolean>;
}
