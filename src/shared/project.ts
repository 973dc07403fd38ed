/** An opened repository. */
export interface Project {
  /** The repository's top folder. */
  top: string;
  /** The folder that was opened: `top`, or one inside it. */
  folder: string;
  name: string;
  /** Absent on a detached HEAD. */
  branch?: string;
  /** How many files differ from HEAD. */
  uncommitted: number;
}
