import type { DraftedPlan } from '../planner/drafting.ts';
import type { Problem } from '../problem.ts';
import type { RunStatus } from '../run/model/state.ts';
import type { Spend } from '../spend.ts';

/** Where a run of the planner stands. */
export interface DraftingStatus {
  runId: string;
  goal: string;
  agent: string;
  status: RunStatus;
  spend: Spend;
  maxTokens?: number;
  /** Its latest steps, oldest first. */
  activity: string[];
  /** Why it is not at work, while it runs. */
  waiting?: string;
  /** Once it has ended, it has one of these three. */
  question?: string;
  draft?: DraftedPlan;
  problem?: Problem;
}
