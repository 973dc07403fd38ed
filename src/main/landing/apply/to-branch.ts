import { itemLabel } from '../../../shared/run/model/graph.ts';
import { textOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { agentNameOf, parsedAnswerOf } from '../../../shared/run/model/task.ts';
import { quoted } from '../../../shared/shell-words.ts';
import { abbreviate, oneLine } from '../../../shared/text.ts';
import { planBranch, pushRemote, writeBranch } from '../../git/branch.ts';
import { mergeOver } from '../../git/merge.ts';
import { selectChanges } from '../../git/select-changes.ts';
import { commitTree } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { refusal } from './refusal.ts';
import { type ApplyRequest, appliedFact } from './request.ts';
import { writeIntended } from './settle.ts';

const SUBJECT_LENGTH = 71;
const BODY_LENGTH = 2000;

export interface BranchOutcome {
  name: string;
  /** Oldest first. With none, HEAD has it all already and no branch is made. */
  commits: { id: string; subject: string }[];
  /** For the person to run: they push the branch and open a pull request. */
  commands: string[];
}

export async function applyToBranch(
  engine: Engine,
  request: ApplyRequest,
  { name, withUncommitted }: { name: string; withUncommitted: boolean },
): Promise<{ files: string[]; branch: BranchOutcome }> {
  const { run, store, base, check } = request;
  const runId = run.info.id;
  const plan = await planBranch(store, { runId, base, name, tasks: await stepsOf(request), withUncommitted });
  if (plan.refusals.length > 0) {
    const next = 'The work is kept. Apply to the working tree instead, or name fewer tasks.';
    throw refusal('No branch was made:', plan.refusals, plan.needsUncommitted ? { kind: 'commit_uncommitted' } : next);
  }
  const commits = plan.commits.map(({ commit, message }) => ({ id: commit, subject: message.split('\n', 1).join() }));
  const tip = commits.at(-1)?.id;
  if (!tip) return { files: [], branch: { name, commits, commands: [] } };

  const commands = [
    ['git', 'push', '-u', await pushRemote(store.top), name],
    ['gh', 'pr', 'create', '--head', name, '--fill'],
  ].map((words) => words.map(quoted).join(' '));
  if (!check) {
    const facts = [{ ...appliedFact(request, plan.files), branch: name }];
    await writeIntended(engine, store, { runId, goal: { branch: name, tip }, facts }, () => writeBranch(store, plan));
  }
  return { files: plan.files, branch: { name, commits, commands } };
}

/** One commit a task, or one for all the selected parts. */
async function stepsOf({
  run,
  store,
  base,
  tasks,
  only,
}: ApplyRequest): Promise<{ result: string; message: string }[]> {
  if (!only) return tasks.map(({ task, commit }) => ({ result: commit, message: commitMessage(run, task) }));
  const selected = await selectChanges(store, only.from, only.to, only.files);
  const { tree, conflicts } = await mergeOver(store, only.from, base, selected);
  if (conflicts.length > 0) {
    const refusals = conflicts.map((path) => ({ path, reason: 'builds on the change of an earlier task' }));
    throw refusal('No branch was made:', refusals, 'The work is kept. Choose from the combined result instead.');
  }
  const message = `${subjectLine(run.info.name)}\n\nFanfold-Run: ${run.info.id}`;
  return [{ result: await commitTree(store, tree, [base], message), message }];
}

function commitMessage(run: Run, task: TaskState): string {
  const { spec } = task;
  const asked = spec.kind === 'agent' && !spec.literal ? spec.prompt.trim().split('\n', 1).join() : '';
  const title = [task.spec.role ?? (asked.includes('{{') ? '' : asked), itemLabel(task)].filter(Boolean).join(' · ');
  const answer =
    agentNameOf(task) && parsedAnswerOf(task) === undefined ? withoutControls(textOf(run, task)).trim() : '';
  const parts = [
    subjectLine(title ? `${task.id}: ${title}` : task.id),
    task.stage === 'done' ? abbreviate(answer, BODY_LENGTH) : 'The task did not finish. This is its work so far.',
    `Fanfold-Run: ${run.info.id}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function subjectLine(text: string): string {
  return abbreviate(oneLine(withoutControls(text)), SUBJECT_LENGTH);
}

/** Git refuses a NUL, and `git log` would pass the others on to a terminal. */
function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '');
}
