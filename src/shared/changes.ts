/** One file of a patch. A byte of a path that is not UTF-8 appears as a lone surrogate, U+DC80 to U+DCFF. */
export interface FileChange {
  path: string;
  /** Where a renamed file was. */
  oldPath?: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  additions: number;
  deletions: number;
  binary: boolean;
  /** Git's mode: `100644`, `100755`, `120000` for a link, or `000000` where there is no file. */
  oldMode: string;
  newMode: string;
}

/** Why a file stands in the way of an apply or an undo. `reason` reads on from the path. */
export interface Refusal {
  path: string;
  reason: string;
}

export function sumLines(files: readonly FileChange[]): LineCount {
  return {
    added: files.reduce((sum, file) => sum + file.additions, 0),
    removed: files.reduce((sum, file) => sum + file.deletions, 0),
  };
}

export interface LineCount {
  added: number;
  removed: number;
}

/** The encoded content of a binary file in a patch. */
export const BINARY_DATA = /^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm;
