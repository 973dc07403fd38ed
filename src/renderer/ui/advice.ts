// What to do about a problem, in terms of the window's own controls.

import type { Problem } from '../../shared/problem.ts';
import { describeProblem } from '../../shared/problem.ts';
import { FENCE_ADVICE } from '../../shared/remedy.ts';

export function adviceFor({ remedy, next }: Problem): string | undefined {
  switch (remedy?.kind) {
    case 'raise_budget':
      return 'Press Raise budget in the Run view to go on.';
    case 'wait_or_stop':
      return 'Wait for it, or press Stop in the Run view.';
    case 'approve_run':
      return 'Approve or reject it in the Run view.';
    case 'resume_stale':
      return 'Press Resume to bring the run up to date, or apply other tasks.';
    case 'choose_winner':
      return 'Choose one of its candidates first.';
    case 'apply_to_branch':
      return 'The work is kept. Put your own changes to those files aside and apply again, or take it to a branch.';
    case 'apply_earlier':
      return `This run builds on run ${remedy.runId}, whose apply has been undone. Apply that one first.`;
    case 'push_instead':
      return 'This run builds on a pull request’s branch, not on your files. Push it there.';
    case 'redo':
      return 'The work is kept. In Review, let an agent redo it on your files as they are now.';
    case 'resolve':
      return 'In Review, resolve it with an agent, or untick one of those tasks.';
    case 'mend_whole':
      return 'The work is kept. In Review, send a task back or untick it. Resume verifies again.';
    case 'force':
      return 'Mend it, or choose to go on anyway.';
    case 'see_tasks':
      return 'The Run view shows which tasks did.';
    case 'verify_again': {
      const fence = remedy.wasFenced ? `The fence refused a write. ${FENCE_ADVICE} ` : '';
      return `${fence}Its work is kept. Press Resume to verify again${remedy.hasAgent ? ', or send its agent a message' : ''}.`;
    }
    case 'allow_pool':
      return 'Allow it on the Agents page, under Workers.';
    case 'list_runs':
      return 'The Run view lists the runs of this repository.';
    case 'answer_question':
      return 'Answer its question with a message.';
    case 'other_candidate':
      return 'Choose another.';
    case 'review_again':
      return 'Its work is kept. Press Resume for more rounds, or send its agent a message.';
    case 'resolve_markers':
      return 'Its work is kept, with conflict markers. Send its agent a message to resolve them, or press Resume to start it over.';
    case 'free_space':
      return 'Free some space and try again. Finished work is kept.';
    case 'save_work':
      return 'Mend that and press Resume, which saves them with no new call.';
    case 'check_agent':
      return 'Read its transcript, and check the agent on the Agents page.';
    case 'commit_uncommitted':
      return 'The work is kept. Tick the box above to commit that work on the branch first, or apply to the working tree.';
    case 'open_fence':
    case undefined:
      return next;
  }
}

/** The message and the advice, as one text. */
export function explain(problem: Problem): string {
  return describeProblem({ ...problem, next: adviceFor(problem) });
}
