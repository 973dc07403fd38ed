// Plans as the window's editor knows them. Files are named relative to the opened folder.

export const PLANS_FOLDER = '.fanfold';

export interface PlanListing {
  file: string;
  name?: string;
  unsaved: boolean;
}

export interface UnsavedPlan {
  text: string;
  /** The file's text when the edits began, or null if there was no file. */
  saved: string | null;
}

export interface StoredPlan {
  /** Null if there is no such file. */
  text: string | null;
  unsaved?: UnsavedPlan;
}

/** Something that a run would execute on the say-so of a file. */
export interface PlannedCommand {
  /** The file that asks for it. */
  source: string;
  purpose: string;
  command: string;
  fingerprint: string;
  /** The person has seen it before, in this project. */
  accepted: boolean;
}
