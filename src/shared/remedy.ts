// What a person can do about a problem, where the way to do it depends on the front end.

export type Remedy =
  | { kind: 'raise_budget'; runId: string; limit: 'tokens' | 'usd' }
  | {
      kind: 'wait_or_stop' | 'approve_run' | 'resume_stale' | 'choose_winner' | 'see_tasks';
      runId: string;
    }
  | { kind: 'apply_to_branch' | 'redo' | 'resolve' | 'mend_whole' | 'force'; runId: string }
  | { kind: 'apply_earlier' | 'push_instead'; runId: string }
  | { kind: 'allow_pool'; pool: string }
  | { kind: 'verify_again'; hasAgent: boolean; wasFenced: boolean }
  | { kind: 'list_runs' | 'answer_question' | 'other_candidate' | 'review_again' | 'resolve_markers' }
  | { kind: 'free_space' | 'save_work' | 'check_agent' | 'commit_uncommitted' | 'open_fence' };

export const FENCE_ADVICE =
  'If it should write there, add the path to `writable`, or turn the fence off with `fence: false`.';

/** The part of a `Problem` that says what to do. Its `next` is for the terminal and for JSON. */
export function remedy(remedy: Remedy): { remedy: Remedy; next: string } {
  return { remedy, next: inTerminal(remedy) };
}

function inTerminal(remedy: Remedy): string {
  switch (remedy.kind) {
    case 'raise_budget':
      return `Raise the limit to go on: fanfold resume ${remedy.runId} --max-${remedy.limit} N`;
    case 'wait_or_stop':
      return `Wait for it with \`fanfold watch ${remedy.runId}\`, or end it with \`fanfold stop ${remedy.runId}\`.`;
    case 'approve_run':
      return `They can do that in the window, or with \`fanfold approve ${remedy.runId}\`.`;
    case 'resume_stale':
      return `Bring the run up to date with \`fanfold resume ${remedy.runId}\`, or apply other tasks by name.`;
    case 'choose_winner':
      return `\`fanfold status ${remedy.runId}\` lists them, and \`fanfold choose\` takes one that has passed.`;
    case 'apply_to_branch':
      return `The work is kept. Put your own changes to those files aside and apply again, have an agent fit it to them with \`fanfold resolve ${remedy.runId}\`, or take it to a branch: \`fanfold apply ${remedy.runId} --branch NAME\`.`;
    case 'apply_earlier':
      return `This run builds on run ${remedy.runId}, whose apply has been undone. Apply that first: \`fanfold apply ${remedy.runId}\`.`;
    case 'push_instead':
      return `This run builds on a pull request's branch, not on your files. Push it there: \`fanfold pr ${remedy.runId}\`.`;
    case 'redo':
      return `The work is kept. Have an agent fit it to your files as they are now: \`fanfold resolve ${remedy.runId}\`.`;
    case 'resolve':
      return `Resolve with an agent: \`fanfold resolve ${remedy.runId}\`. Or apply some of the tasks by name.`;
    case 'mend_whole':
      return `The work is kept. Revise a task, or try fewer with \`fanfold verify ${remedy.runId} TASK…\`. A resume verifies again.`;
    case 'force':
      return `Mend it, try fewer tasks with \`fanfold verify ${remedy.runId} TASK…\`, or add --force to take it as it is.`;
    case 'see_tasks':
      return `\`fanfold status ${remedy.runId}\` shows which tasks did.`;
    case 'verify_again': {
      const withAgent = remedy.hasAgent ? ', with new retries, or say what to change with `fanfold revise`' : '';
      const fence = remedy.wasFenced ? `${inTerminal({ kind: 'open_fence' })} ` : '';
      return `${fence}Its work is kept. Resume the run to verify again${withAgent}.`;
    }
    case 'allow_pool':
      return `A person allows that for this repository with \`fanfold workers ${remedy.pool} --allow\`.`;
    case 'list_runs':
      return '`fanfold runs` lists the runs of this repository.';
    case 'answer_question':
      return 'Answer its question with `fanfold revise`.';
    case 'other_candidate':
      return 'Choose another. `fanfold diff` still prints its patch, with --candidate.';
    case 'review_again':
      return 'Its work is kept. Resume the run for more rounds, or say what to change with `fanfold revise`.';
    case 'resolve_markers':
      return 'Its work is kept, with conflict markers. Have it resolve them with `fanfold revise`, or resume the run to start it over.';
    case 'free_space':
      return 'Free some space, for example with `fanfold gc`, and try again. Finished work is kept.';
    case 'save_work':
      return 'Mend that (`fanfold gc` frees space) and resume the run, which saves them with no new call. `resume --fresh` gives them up.';
    case 'check_agent':
      return 'Read its transcript, and check its settings with `fanfold doctor`.';
    case 'commit_uncommitted':
      return 'The work is kept. Add --with-uncommitted to commit that work on the branch first, or apply to the working tree.';
    case 'open_fence':
      return `The fence refused a write. ${FENCE_ADVICE}`;
  }
}
