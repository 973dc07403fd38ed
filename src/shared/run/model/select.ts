import { isReadOnly } from '../../agents/describe.ts';
import type { Json } from '../../json.ts';
import { type Spend, sumSpend, tokensOf } from '../../spend.ts';
import { shownCandidate } from './candidates.ts';
import type { Change, LeafInfo, TaskResult, Wait } from './events.ts';
import { itemsIn, membersOf } from './graph.ts';
import { isStale } from './stale.ts';
import type { Attempt, Leaf, Run, TaskState } from './state.ts';
import { agentNameOf, hasClone, isGroup } from './task.ts';

export type TaskStatus = Exclude<TaskState['stage'], 'started' | 'omitted'> | 'running';

export function leavesOf(run: Run, task: TaskState): Leaf[] {
  return task.leafIds.flatMap((id) => run.leaves.get(id) ?? []);
}

/** It looks at a result. What it says and writes is no part of that result. */
export function isCheck({ purpose }: LeafInfo): boolean {
  return purpose === 'verify' || purpose === 'review' || purpose === 'judge';
}

/** The leaves of all the task's revisions: of candidates only the winner's, and none that checks. */
export function allWorkOf(run: Run, task: TaskState): Leaf[] {
  const candidate = shownCandidate(task);
  return leavesOf(run, task).filter(
    (leaf) => leaf.candidate === candidate && !isCheck(leaf) && (!leaf.start || hasClone(task)),
  );
}

/** Those that make its result, which leaves out the revisions that a person has gone back on. */
export function workOf(run: Run, task: TaskState): Leaf[] {
  return allWorkOf(run, task).filter(({ messageId }) => !messageId || task.messages.some(({ id }) => id === messageId));
}

/** The result that the task has if this candidate wins. */
export function resultOfCandidate(run: Run, task: TaskState, candidate: number): TaskResult {
  const value = task.candidates?.[candidate - 1]?.outcome?.value;
  return resultFromWork(run, { ...task, choice: { candidate, by: 'person' } }, value);
}

/** The task as it would read had this candidate won. */
export function asIfChosen(run: Run, task: TaskState, candidate: number): TaskState {
  const chosen = { ...task, choice: { candidate, by: 'person' } } as const;
  return chosen.stage === 'done' ? { ...chosen, result: resultOfCandidate(run, task, candidate) } : chosen;
}

export function workAttemptsOf(run: Run, task: TaskState): Attempt[] {
  return workOf(run, task).flatMap((leaf) => leaf.attempts);
}

export function attemptsOf(run: Run, task: TaskState): Attempt[] {
  return leavesOf(run, task).flatMap((leaf) => leaf.attempts);
}

export function agentOf(leaf: LeafInfo, attempt: Attempt | undefined): string | undefined {
  return attempt?.agent ?? leaf.agent;
}

/** Who worked on the task, in order, and what each spent. Empty unless one took over from another. */
export function workersOf(run: Run, task: TaskState): { agent: string; spend: Spend }[] {
  const attempts = workAttemptsOf(run, task);
  if (!attempts.some(({ agent }) => agent)) return [];
  const byAgent = Map.groupBy(
    workOf(run, task).flatMap((leaf) => leaf.attempts.map((attempt) => ({ agent: agentOf(leaf, attempt), attempt }))),
    ({ agent = '' }) => agent,
  );
  return [...byAgent].map(([agent, own]) => ({ agent, spend: sumSpend(own.map(({ attempt }) => attempt.spend)) }));
}

/** Its agent may write, has finished, and left the files as they were. */
export function changedNothing(run: Run, task: TaskState): boolean {
  const agent = run.info.agents.find(({ name }) => name === agentNameOf(task));
  const mayWrite =
    agent && !isReadOnly(agent) && task.spec.isolation === 'worktree' && !isGroup(task) && !run.info.drafting;
  return Boolean(mayWrite) && task.stage === 'done' && !changeOf(run, task)?.files.length;
}

/** The machines of a pool that have worked on these leaves, the latest last. */
export function machinesOf(leaves: readonly Leaf[]): string[] {
  const names = leaves.flatMap(({ attempts }) => attempts.flatMap(({ worker }) => worker ?? []));
  return [...new Set(names.reverse())].reverse();
}

export function attemptsInFlight(run: Run): { leaf: Leaf; attempt: Attempt }[] {
  return [...run.inFlight].flatMap((id) => {
    const leaf = run.leaves.get(id);
    const attempt = leaf?.attempts.at(-1);
    return leaf && attempt ? [{ leaf, attempt }] : [];
  });
}

export function unsavedAttempts(run: Run): { leaf: Leaf; attempt: Attempt }[] {
  return [...run.leaves.values()].flatMap((leaf) => {
    const attempt = leaf.attempts.at(-1);
    return attempt?.unsaved ? [{ leaf, attempt }] : [];
  });
}

/** A task waits only while none of its candidates is at work. */
export function waitingLeafOf(run: Run, task: TaskState): Leaf | undefined {
  const isAtWork = (id: string): boolean => run.inFlight.has(id) && !run.leaves.get(id)?.wait;
  if (task.stage !== 'started' || task.leafIds.some(isAtWork)) return undefined;
  return leavesOf(run, task).findLast(({ wait }) => wait);
}

export function waitOf(run: Run, task: TaskState): Wait | undefined {
  return waitingLeafOf(run, task)?.wait;
}

/** The leaf that was queued at the gate when the task's run was interrupted. */
export function interruptedLeafOf(run: Run, task: TaskState): Leaf | undefined {
  const wasCutOff = run.status === 'interrupted' && (task.stage === 'pending' || task.stage === 'cancelled');
  return wasCutOff ? leavesOf(run, task).findLast(({ wait }) => wait) : undefined;
}

/** When a leaf that has no attempt under way last asked to launch. */
export function queuedSince(leaf: Leaf): number {
  return Math.max(leaf.requestedAt, leaf.attempts.at(-1)?.endedAt ?? 0);
}

export function taskStatus(run: Run, task: TaskState): TaskStatus {
  if (task.stage === 'omitted') return 'skipped';
  if (task.stage === 'pending' && task.list) {
    const statuses = new Set(itemsIn(run, task).map((item) => taskStatus(run, item)));
    return (['running', 'waiting'] as const).find((status) => statuses.has(status)) ?? 'pending';
  }
  if (task.stage !== 'started') return task.stage;
  return waitOf(run, task) ? 'waiting' : 'running';
}

/** As a person is shown it: a result that is out of date must not look done. */
export function shownStatus(run: Run, task: TaskState): TaskStatus | 'stale' {
  return task.stage === 'done' && isStale(run, task) ? 'stale' : taskStatus(run, task);
}

const attemptsOfLeaf = (run: Run, leafId = ''): Attempt[] => run.leaves.get(leafId)?.attempts ?? [];
const latestChange = (attempts: Attempt[]): Change | undefined => attempts.findLast(({ change }) => change)?.change;
const latestText = (attempts: Attempt[]): string | undefined =>
  attempts.findLast(({ text }) => text !== undefined)?.text;

/** Names the task's latest work as its result. */
export function resultFromWork(run: Run, task: TaskState, value: Json | undefined): TaskResult {
  const work = workOf(run, task);
  return {
    answerLeaf: work.findLast(({ attempts }) => latestText(attempts) !== undefined)?.id,
    codeLeaf: work.findLast(({ attempts }) => latestChange(attempts))?.id,
    value,
  };
}

/** The task's code as it stands: its result, or its partial work if it is not done. */
export function changeOf(run: Run, task: TaskState): Change | undefined {
  return latestChange(task.stage === 'done' ? attemptsOfLeaf(run, task.result.codeLeaf) : workAttemptsOf(run, task));
}

/** The task's answer, or what it had said when it failed. */
export function textOf(run: Run, task: TaskState): string {
  return (
    latestText(task.stage === 'done' ? attemptsOfLeaf(run, task.result.answerLeaf) : workAttemptsOf(run, task)) ?? ''
  );
}

export function taskSpend(run: Run, task: TaskState): Spend {
  return sumSpend(membersOf(run, task).flatMap((each) => attemptsOf(run, each).map((attempt) => attempt.spend)));
}

/** Its work comes from an earlier run, and no model was called for it in this one. A `verify` may have run again. */
export function isReused(run: Run, task: TaskState): boolean {
  const leaves = membersOf(run, task).flatMap((each) => leavesOf(run, each));
  return leaves.length > 0 && leaves.every(({ reused, purpose }) => reused || purpose === 'verify');
}

export function spendOf(run: Run): Spend {
  return sumSpend([run.settledSpend, ...attemptsInFlight(run).map(({ attempt }) => attempt.spend)]);
}

/** What is held for the calls in flight. A reservation shrinks as its call spends. */
export function reservedOf(run: Run): { tokens: number; usd: number } {
  const reserved = { tokens: 0, usd: 0 };
  for (const { attempt } of run.status === 'running' ? attemptsInFlight(run) : []) {
    reserved.tokens += Math.max(0, attempt.reservedTokens - tokensOf(attempt.spend));
    reserved.usd += Math.max(0, (attempt.reservedUsd ?? 0) - attempt.spend.usd);
  }
  return reserved;
}

/** Tokens spent, held for calls in flight, and free. */
export function tokenMeter(run: Run): { spent: number; reserved: number; free: number | undefined } {
  const [spent, reserved] = [tokensOf(spendOf(run)), reservedOf(run).tokens];
  const limit = run.budget.max_tokens;
  return { spent, reserved, free: limit === undefined ? undefined : Math.max(0, limit - spent - reserved) };
}

/** What the run is for, in the words of whoever asked for it. */
export function goalOf({ info }: Run): string {
  return info.coordinator?.goal ?? info.drafting?.goal ?? info.name;
}

/** The tasks that were at work when the run was stopped or interrupted. */
export function idsCutShort(run: Run): string[] {
  return [...run.tasks.values()].flatMap((task) => (task.stage === 'cancelled' && task.withRun ? task.id : []));
}

/** Its owner has died, and a new one is saving what that left. */
export function isBeingRecovered({ status, periods }: Run): boolean {
  return status === 'running' && periods.at(-1)?.to !== undefined;
}

/** Where an isolated task started, once it has. */
export function startOf(run: Run, task: TaskState): LeafInfo['start'] {
  return workOf(run, task).findLast((leaf) => leaf.start)?.start;
}

export function baseOf(run: Run, project: string): string {
  const base = run.bases.get(project);
  if (!base) throw new Error(`Run ${run.info.id} has no snapshot of ${project}.`);
  return base;
}
