// What the terminal and the window are told about a selection and an apply. Plain JSON.

import type { Problem } from './problem.ts';
import { listNames } from './text.ts';

/** What a selection lacks, and what else a person should know before they take it. */
export interface Cautions {
  /** Finished tasks that are unticked, or that build on one. */
  unticked: string[];
  stale: string[];
  /** The files that have an unticked part. */
  partFiles: string[];
  /** Every task of the run that failed, whether or not it changed a file. */
  failed: string[];
  /** The tasks that are at work, or have yet to be run or resumed. */
  unfinished: string[];
  /** The protected files that it changes. */
  protectedFiles: string[];
}

/** Whether a tree has passed `verify`. */
export interface Tested {
  /** Null if it has not been tested. */
  passed: boolean | null;
  /** The one that ran, or else the one that would. */
  command?: string;
  output?: string;
  /** It is not tested, but the same selection passed beside other files of the user's. */
  passedBefore?: true;
}

/** What an apply to the working tree does. A file is in one of the three lists, and a rename under its new name. */
export interface ApplyPreview {
  /** The repository. */
  project: string;
  /** The selected tasks that changed files. */
  taskIds: string[];
  /** Every path to write or delete. */
  files: string[];
  takesBack: string[];
  restores: string[];
  adds: string[];
  /** The tasks whose work the working tree has now, and those of them that it then has no longer. */
  held: { taskId: string; isPart?: true }[];
  takenBack: string[];
  cautions: Cautions;
  tested: Tested;
  /** Why it cannot be done. */
  obstacle?: Problem;
}

export function countOfFiles({ takesBack, restores, adds }: ApplyPreview): number {
  return takesBack.length + restores.length + adds.length;
}

export function describeTrouble({ failed, protectedFiles }: Cautions): string[] {
  return [
    ...(failed.length > 0 ? [`${listNames(failed)} failed.`] : []),
    ...(protectedFiles.length > 0
      ? [`It changes protected files, which verify sees unchanged: ${listNames(protectedFiles)}.`]
      : []),
  ];
}

export function describeUncommitted(paths: string[]): string {
  return `The patch builds on uncommitted changes to ${listNames(paths)}, so it may not apply for anyone who lacks those.`;
}
