import { itemLabel } from '../../../shared/run/model/graph.ts';
import { workOf } from '../../../shared/run/model/select.ts';
import type { Leaf, Run, TaskState } from '../../../shared/run/model/state.ts';
import { agentNameOf, parsedAnswerOf } from '../../../shared/run/model/task.ts';
import { questionIn } from '../../../shared/run/rules/question.ts';
import { revisionsOf } from '../../../shared/run/rules/revisions.ts';
import { abbreviate, oneLine } from '../../../shared/text.ts';

const SUBJECT_LENGTH = 71;
const BODY_LENGTH = 2000;

/** It tells of the whole change: what the task was asked, and what its agent said of each revision up to this one. */
export function commitMessage(run: Run, task: TaskState, isPart: boolean): string {
  const { spec } = task;
  // A person's own prompt, from which the task's id was made.
  const isTyped =
    spec.kind === 'agent' &&
    spec.literal &&
    !run.info.source.file &&
    run.info.source.kind === 'plan' &&
    !spec.added &&
    !spec.mends &&
    spec.id !== 'redo';
  const asked = isTyped || (spec.kind === 'agent' && !spec.literal) ? spec.prompt.trim().split('\n', 1).join() : '';
  const title = [spec.role ?? (asked.includes('{{') ? '' : asked), itemLabel(task)].filter(Boolean).join(' · ');
  const parts = [
    abbreviate(oneLine(title && isTyped ? title : [task.id, title].filter(Boolean).join(': ')), SUBJECT_LENGTH),
    ...(task.stage === 'done' ? answersOf(run, task) : ['The task did not finish. This is its work so far.']),
    isPart && 'Parts of this change were left out.',
    `Fanfold-Run: ${run.info.id}`,
  ];
  // Git refuses a NUL, and `git log` would pass the other control codes on to a terminal.
  return parts
    .filter(Boolean)
    .join('\n\n')
    .replace(/[^\P{Cc}\n\t]/gu, '');
}

function answersOf(run: Run, task: TaskState): string[] {
  if (!agentNameOf(task) || parsedAnswerOf(task) !== undefined) return [];
  const work = workOf(run, task);
  const originOf = (leaf: Leaf | undefined): string | undefined => leaf?.origin ?? leaf?.id;
  const own = new Set(work.filter((leaf) => originOf(leaf) === originOf(work.at(-1))).map(({ id }) => id));
  // A revision that failed or was cut short said nothing of the change, and neither does a question.
  const told = revisionsOf(run, task).filter(
    ({ leafId, text }) => own.has(leafId) && !run.leaves.get(leafId)?.attempts.at(-1)?.problem && !questionIn(text),
  );
  return told.map(({ text }, at) =>
    abbreviate(at > 0 && text.trim() ? `Then, after review: ${text.trim()}` : text.trim(), BODY_LENGTH),
  );
}
