import { plural } from '../../shared/format.ts';
import { listNames } from '../../shared/text.ts';
import type { Facts, RunFacts } from './facts.ts';
import type { Work } from './work.ts';

const MOST_IDS = 3;

const BY_STAGE: Record<NonNullable<Facts['stage']>, string> = {
  planning:
    'You were planning, and this chat has started no run for that plan. Go on from there rather than start over: write the plan, save it with fanfold_save_plan, then call fanfold_start_run.',
  saved:
    'The plan is saved, and this chat has not started it. Do not plan it again: call fanfold_start_run with it and a budget.',
  starting:
    'You called fanfold_start_run, and its answer is not on record. Look for the run with fanfold_list_runs before you start it again.',
  started: '',
};

/** A run can need a person while its other branches go on, and can read `waiting` when it only needs a resume. */
function standingOf({ status, needs, tasks }: RunFacts): string | undefined {
  if (needs?.length && (status === 'running' || status === 'waiting')) return 'waiting';
  if (status === 'waiting' && needs) return 'interrupted';
  return status === 'completed' && tasks.some((task) => task.status === 'stale') ? 'interrupted' : status;
}

/** What the coordinator should do now, most pressing first. */
export function nextSteps(facts: Facts, own: Work, others: Work): string[] {
  const steps = [...ownSteps(facts, own, others.runs.length > 0), ...leaveAlone(others)];
  if (steps.length > 0) return steps;
  return ['Look up what exists (fanfold_list_runs, or hive_query) before you start anything anew.'];
}

/** The calls on record may be incomplete, and a run may have been started from the chat's shell: hence the exception. */
function leaveAlone({ runs, cells }: Work): string[] {
  const ids = runs.map(({ id }) => id);
  const work = [
    ids.length > 0 && `run ${listNames(ids, MOST_IDS)}`,
    cells.length > 0 && `${plural(cells.length, 'cell')} below`,
  ].filter(Boolean);
  if (work.length === 0) return [];
  return [
    `No call on record from this chat touched ${work.join(' or ')}.`,
    'Leave that work alone unless the person has asked you for it, and do not start it again.',
  ];
}

function ownSteps(facts: Facts, { runs, cells }: Work, hasOtherRuns: boolean): string[] {
  const about = (statuses: (string | undefined)[], say: (ids: string) => string): string => {
    const ids = runs.filter((run) => statuses.includes(standingOf(run))).map(({ id }) => id);
    return ids.length > 0 ? say(`run ${listNames(ids, MOST_IDS)}`) : '';
  };
  const isUnstarted = facts.stage === 'planning' || facts.stage === 'saved';
  const openCells = cells.filter(({ status }) => status !== 'closed').map(({ id }) => id);
  const pressing = [
    about(['running'], (ids) => `Wait for ${ids} with fanfold_wait. Do not start it again, or do its tasks yourself.`),
    about(
      ['waiting'],
      (ids) =>
        `Tell the person that ${ids} waits for them, and do not answer for them. Then call fanfold_wait with for_answer. Do not start it again.`,
    ),
    about([undefined], (ids) => `Check ${ids} with fanfold_run_status. Do not start it again.`),
    facts.stage ? BY_STAGE[facts.stage] : '',
    isUnstarted && hasOtherRuns
      ? 'But first look at the runs below: if one of them is this work, started from the window or a shell, start no other.'
      : '',
    about(
      ['interrupted'],
      (ids) => `If ${ids} is still wanted, continue it with fanfold_resume_run, which keeps finished work.`,
    ),
    openCells.length > 0
      ? `Check the open cells of this chat (${listNames(openCells, MOST_IDS)}) with swarm_status or hive_query and go on with them. Do not create the epic or spawn a subtask again.`
      : '',
  ];
  // Runs that have ended matter only if nothing newer is under way.
  const ended = [
    about(
      ['failed', 'cancelled'],
      (ids) => `See why ${ids} did not finish with fanfold_run_status; fanfold_resume_run keeps its finished work.`,
    ),
    about(
      ['completed'],
      (ids) =>
        `Read the results of ${ids} with fanfold_get_receipt; the person reviews and applies them. Do not run it again.`,
    ),
  ];
  const otherwise = facts.goal ? ['You were planning this goal. Go on from there rather than start over.'] : [];
  return [pressing, ended].map((steps) => steps.filter(Boolean)).find((steps) => steps.length > 0) ?? otherwise;
}
