// What the terminal and the window both show of a push, an issue and a pull request.
import type { Cautions, Tested } from './landing.ts';

export const DEFAULT_ROUNDS = 3;
/** How much is kept of the line that a comment is on. */
export const QUOTED_LENGTH = 500;

/** What a push would make public besides the run's own work. */
export interface Exposure {
  /** The user's commits under the branch that the remote lacks, newest first. */
  commits: { id: string; subject: string }[];
  /** Their uncommitted files. */
  files: string[];
}

export interface Published {
  /** `asks`: a person has to allow `exposure` first. `checked`: only a look was asked for. Neither has pushed. */
  outcome: 'asks' | 'checked' | 'opened' | 'updated' | 'pushed';
  remote: string;
  branch: string;
  base: string;
  /** Oldest first. They have no id before they are made. */
  commits: { id: string; subject: string }[];
  exposure: Exposure;
  tested: Tested;
  cautions: Cautions;
  number?: number;
  url?: string;
}

/** An issue, or a pull request, that a run is to start from. */
export interface Topic {
  kind: 'issue' | 'pull';
  number: number;
}

/** Its text, as an agent would get it. */
export interface TopicText extends Topic {
  title: string;
  author: string;
  /** The author has write access. */
  isTrusted: boolean;
  text: string;
  /** How many comments by people without write access are not in `text`. */
  leftOut: number;
}

export const COMMENT_WORDS = {
  open: 'not answered',
  sent: 'sent, not pushed',
  answered: 'answered',
  resolved: 'resolved',
  outside: 'not sent: no write access',
  talk: 'not sent: in no review',
};

/**
 * Breaks what a forge acts on in plain text, with a space that has no width: a mention, a reference that could close an
 * issue, and a mark that skips CI. A description needs it too, since a squash can make it a commit message.
 */
export function defused(text: string): string {
  return text
    .replace(/(?<![\p{L}\p{N}])@(?=[\p{L}\p{N}_])|[#!](?=\d)|\bGH-(?=\d)|\/(?:issues|pulls?)\/(?=\d)/giu, '$&\u200b')
    .replace(/\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])|\bskip-(?=checks:)/gi, '$&\u200b');
}
