import type { FenceSettings } from '../../agents/agent.ts';
import type { RunSettings } from '../../plan/plan.ts';
import { isOfChecks } from '../../problem.ts';
import { NO_SPEND, sumSpend } from '../../spend.ts';
import { afterEntry, afterMessage, withOutcome } from './candidates.ts';
import type { LeafInfo, RunEvent, RunInfo } from './events.ts';
import { expandGroup } from './graph.ts';
import { restored, unansweredMessages, withResultNoted } from './past-results.ts';
import { isCheck, queuedSince } from './select.ts';
import type { Attempt, Leaf, Run, TaskRecord, TaskStage, TaskState } from './state.ts';
import { inStage } from './task.ts';

interface MutableRun extends Run {
  tasks: Map<string, TaskState>;
  leaves: Map<string, Leaf>;
  inFlight: Set<string>;
}

/**
 * Folds events into a run's state, leaving the earlier state as it was. It takes a batch so that
 * replaying a long run copies the maps once. A task or leaf that no event touched keeps its identity.
 */
export function reduce(run: Run | undefined, events: readonly RunEvent[]): Run {
  const before = run ?? initialRun(events[0]);
  const draft: MutableRun = {
    ...before,
    tasks: new Map(before.tasks),
    leaves: new Map(before.leaves),
    inFlight: new Set(before.inFlight),
  };
  for (const event of events) Object.assign(draft, apply(draft, event));
  return draft;
}

/** How a run reads once its owner has died. Nothing is journaled until a process takes it over. */
export function abandoned(run: Run): Run {
  if (run.status !== 'running') return run;
  return reduce(run, [{ type: 'run.ended', outcome: 'interrupted', at: run.updatedAt }]);
}

function initialRun(first: RunEvent | undefined): Run {
  if (first?.type !== 'run.created') throw new Error('The events of a run begin with run.created.');
  return emptyRun(first.info, first.at);
}

function emptyRun(info: RunInfo, at: number): Run {
  return {
    info,
    status: 'running',
    createdAt: at,
    updatedAt: at,
    periods: [{ from: at }],
    budget: info.settings.budget,
    bases: new Map(),
    tasks: new Map(),
    leaves: new Map(),
    inFlight: new Set(),
    settledSpend: NO_SPEND,
    holds: new Map(),
    stoppedAgents: new Map(),
    payers: new Map(),
    warnings: [],
    applies: [],
    verdicts: [],
  };
}

/** Updates the draft's tasks and leaves, and returns the changes to the run's own fields. */
function apply(run: MutableRun, event: RunEvent): Partial<Run> {
  const { at } = event;
  const touched = { updatedAt: at };
  switch (event.type) {
    case 'run.created':
      return touched;
    case 'run.snapshotted':
      return { ...touched, bases: new Map(run.bases).set(event.project, event.commit) };
    case 'run.proposed':
      return { ...touched, proposal: { commands: event.commands } };
    case 'run.decided':
      return { ...touched, proposal: { commands: run.proposal?.commands ?? [], approved: event.approved } };
    case 'run.resumed':
      for (const task of run.tasks.values()) clearWait(run, task);
      for (const id of event.reopened) {
        reopen(run, id);
        changeTask(run, id, ({ list }) => ({ list: list && { ...list, isCurrent: false } }));
      }
      return {
        ...touched,
        info: { ...run.info, agents: event.agents, settings: withFence(run.info.settings, event.fence) },
        status: 'running',
        periods: [...endPeriod(run, run.updatedAt), { from: at }],
        budget: event.budget,
        holds: new Map(),
        stoppedAgents: new Map(),
        warnings: run.warnings.filter(({ untilResume }) => !untilResume),
        problem: undefined,
        result: undefined,
      };
    case 'run.raised':
      // The run may have ended long ago.
      return { ...(run.status === 'running' && touched), budget: event.budget };
    case 'run.orphaned':
      return { periods: endPeriod(run, run.updatedAt) };
    case 'run.warned': {
      const { message, taskId, lacks, untilResume } = event;
      const known = run.warnings.some((warning) => warning.message === message && warning.taskId === taskId);
      return known ? touched : { ...touched, warnings: [...run.warnings, { message, taskId, lacks, untilResume }] };
    }
    case 'run.moved':
      return moved(run, event);
    case 'run.stopping':
      return { ...touched, stopping: event.outcome };
    case 'run.ended':
      for (const task of run.tasks.values()) {
        // An interrupted run goes on saying what its tasks were queued for.
        if (event.outcome !== 'interrupted') clearWait(run, task);
        if (task.stage === 'started') reopen(run, task.id);
      }
      return {
        ...touched,
        status: event.outcome,
        stopping: undefined,
        periods: endPeriod(run, at),
        problem: event.problem,
        result: event.result,
      };
    // An apply can come days later, so it leaves the run's times alone.
    case 'run.applied': {
      const { type: _type, ...applied } = event;
      return { applies: [...run.applies, { ...applied, undone: false }] };
    }
    case 'run.undone':
      return {
        applies: run.applies.map((each) => (each.applyId === event.applyId ? { ...each, undone: true } : each)),
      };
    case 'run.verified': {
      const { type: _type, at: _at, whole, ...verdict } = event;
      return {
        verdicts: [...run.verdicts, verdict],
        ...(whole && { whole: { ...verdict, ...whole, isCurrent: true } }),
      };
    }
    case 'agent.held': {
      const { type: _type, at: _at, agent, ...hold } = event;
      return { ...touched, holds: new Map(run.holds).set(agent, hold) };
    }
    case 'agent.stopped':
      return { ...touched, stoppedAgents: new Map(run.stoppedAgents).set(event.agent, event.problem) };
    case 'agent.billed':
      return { ...touched, payers: new Map(run.payers).set(event.agent, event.payer) };
    case 'tasks.added':
      for (const spec of event.tasks) {
        const { id } = spec;
        run.tasks.set(id, { ...(run.tasks.get(id) ?? { id, stage: 'pending', leafIds: [], messages: [] }), spec });
      }
      return touched;
    case 'tasks.reopened':
      for (const id of event.taskIds) reopen(run, id);
      return { ...touched, stoppedAgents: new Map() };
    case 'task.started':
      setStage(run, event.taskId, { stage: 'started' }, { startedAt: at, endedAt: undefined, inputs: event.inputs });
      return { ...touched, ...untested(run) };
    case 'task.stopping':
      setStage(run, event.taskId, { stage: 'started', isStopping: true });
      return touched;
    case 'task.revised':
      if (run.tasks.get(event.taskId)?.stage !== 'started') reopen(run, event.taskId);
      changeTask(run, event.taskId, (task) => ({ ...afterMessage(task, event.message), withdrawn: undefined }));
      for (const id of event.reopened) reopen(run, id);
      return { ...touched, stoppedAgents: new Map() };
    case 'task.expanded': {
      const group = run.tasks.get(event.taskId);
      if (group) expandGroup(run.tasks, { ...group, inputs: event.inputs }, event.items, at);
      return touched;
    }
    case 'task.omitted':
      setStage(run, event.taskId, { stage: 'omitted', reason: event.reason }, { endedAt: at, inputs: event.inputs });
      return touched;
    case 'task.waiting':
      setStage(run, event.taskId, { stage: 'waiting', waitingFor: event.waitingFor }, { endedAt: at });
      if (event.waitingFor.kind === 'choice') changeTask(run, event.taskId, () => ({ choice: undefined }));
      return touched;
    case 'task.finished':
      setStage(run, event.taskId, { stage: 'done', result: event.result }, { endedAt: at });
      return touched;
    case 'task.ended': {
      const task = run.tasks.get(event.taskId);
      if (!run.stopping) clearWait(run, task);
      if (isOfChecks(event.problem)) {
        for (const id of task?.leafIds ?? []) setLeaf(run, id, () => ({ taskFailedChecks: true }));
      }
      const withRun = !!run.stopping && event.status === 'cancelled' && task?.stage === 'started' && !task.isStopping;
      setStage(run, event.taskId, { stage: event.status, problem: event.problem, withRun }, { endedAt: at });
      return touched;
    }
    case 'candidates.entered':
      changeTask(run, event.taskId, (task) => afterEntry(task, event.candidates));
      return touched;
    case 'candidate.ended':
      clearWait(run, run.tasks.get(event.taskId), event.candidate);
      changeTask(run, event.taskId, (task) => withOutcome(task, event.candidate, event.outcome));
      return touched;
    // Like an apply, a person's choice can come days later.
    case 'task.chosen':
      changeTask(run, event.taskId, () => ({ choice: event.choice }));
      if (event.result) setStage(run, event.taskId, { stage: 'done', result: event.result });
      for (const id of event.reopened) reopen(run, id);
      return untested(run);
    case 'task.restored': {
      const task = run.tasks.get(event.taskId);
      const past = task?.results?.[event.index];
      if (!task || !past) return {};
      clearWait(run, task);
      const withdrawn = event.withdraws && unansweredMessages(task);
      run.tasks.set(task.id, { ...restored(run, task, past), withdrawn, endedAt: task.endedAt ?? at });
      for (const id of event.reopened) reopen(run, id);
      return untested(run);
    }
    case 'leaf.reviewed':
      setLeaf(run, event.leafId, () => ({ verdict: event.verdict }));
      return touched;
    case 'leaf.requested': {
      const { id, taskId, candidate } = event.leaf;
      clearWait(run, run.tasks.get(taskId), candidate);
      changeTask(run, taskId, ({ leafIds }) => ({ leafIds: withLatest(run, leafIds, event.leaf) }));
      run.leaves.set(id, { attempts: [], ...event.leaf, ...run.leaves.get(id), taskId, requestedAt: at });
      return touched;
    }
    case 'leaf.reused': {
      const { change, sessionSpend, verdict, taskFailedChecks } = event;
      const times = { queuedAt: at, reservedAt: at, launchedAt: at, endedAt: at };
      const attempts = event.attempts.map((attempt, index, all): Attempt => {
        const result = index === all.length - 1 && { answeredAt: at, change };
        return { ...attempt, ...times, ...result, reservedTokens: 0, spend: NO_SPEND };
      });
      setLeaf(run, event.leafId, () => ({ attempts, reused: { sessionSpend }, verdict, taskFailedChecks }));
      return touched;
    }
    case 'leaf.waiting':
      setLeaf(run, event.leafId, () => ({ wait: event.wait }));
      return touched;
    case 'attempt.reserved': {
      const { tokens: reservedTokens, usd: reservedUsd, sessionId, agent } = event;
      const attempt = { reservedAt: at, reservedTokens, reservedUsd, sessionId, agent, spend: NO_SPEND };
      setLeaf(run, event.leafId, (leaf) => ({
        wait: undefined,
        attempts: [...leaf.attempts, { ...attempt, queuedAt: queuedSince(leaf) }],
      }));
      run.inFlight.add(event.leafId);
      return touched;
    }
    case 'attempt.launched':
      setAttempt(run, event.leafId, { launchedAt: at, workspace: event.workspace, from: event.from });
      return touched;
    case 'attempt.exited':
      setAttempt(run, event.leafId, { exitedAt: at });
      return touched;
    case 'attempt.session':
      setAttempt(run, event.leafId, { sessionId: event.sessionId });
      return touched;
    case 'session.abandoned':
      setAttempt(run, event.leafId, { isSessionOver: true });
      return touched;
    case 'attempt.spent':
      setAttempt(run, event.leafId, { spend: event.spend });
      return touched;
    case 'attempt.answered':
      setAttempt(run, event.leafId, { answeredAt: at, text: event.text });
      return touched;
    case 'attempt.ended': {
      const { spend, problem, change, partialText, unsaved } = event;
      setAttempt(run, event.leafId, {
        endedAt: at,
        spend,
        problem,
        change,
        unsaved,
        ...(partialText && { text: partialText }),
      });
      run.inFlight.delete(event.leafId);
      return { ...touched, settledSpend: sumSpend([run.settledSpend, spend]) };
    }
    case 'attempt.saved':
      setAttempt(run, event.leafId, { problem: event.problem, change: event.change, unsaved: undefined });
      return {};
  }
}

function untested({ whole }: Run): Partial<Run> {
  return { whole: whole && { ...whole, isCurrent: false } };
}

function withFence(settings: RunSettings, now: FenceSettings | undefined): RunSettings {
  return now ? { ...settings, fence: now.fence, writable: now.writable } : settings;
}

function moved(run: MutableRun, { from, to }: { from: string; to: string }): Partial<Run> {
  const move = (path: string): string =>
    path.startsWith(from) && /^([\\/]|$)/.test(path.slice(from.length)) ? to + path.slice(from.length) : path;
  for (const { id, start } of run.leaves.values()) {
    if (start?.project === from) setLeaf(run, id, () => ({ start: { ...start, project: to } }));
  }
  const { project, folder, source } = run.info;
  const file = source.file && move(source.file);
  return {
    info: { ...run.info, project: move(project), folder: move(folder), source: { ...source, file } },
    bases: new Map([...run.bases].map(([top, commit]) => [top === from ? to : top, commit])),
  };
}

function endPeriod({ periods }: Run, at: number): Run['periods'] {
  return periods.map(({ from, to = at }) => ({ from, to }));
}

function setStage(run: MutableRun, id: string, stage: TaskStage, changes?: Partial<TaskRecord>): void {
  const task = run.tasks.get(id);
  if (task) run.tasks.set(id, withResultNoted(inStage(task, stage, changes)));
}

function reopen(run: MutableRun, id: string): void {
  setStage(run, id, { stage: 'pending' }, { startedAt: undefined, endedAt: undefined });
}

function changeTask(run: MutableRun, id: string, changes: (task: TaskState) => Partial<TaskRecord>): void {
  const task = run.tasks.get(id);
  if (task) run.tasks.set(id, { ...task, ...changes(task) });
}

/**
 * Moves a leaf to the end of its task's list. A resume asks again for each leaf from the first on, so a known leaf takes
 * along all that followed from the same first leaf. Otherwise the task's oldest work would for a while look like its latest.
 */
function withLatest(run: MutableRun, leafIds: readonly string[], leaf: LeafInfo): string[] {
  const originOf = (id: string): string => run.leaves.get(id)?.origin ?? id;
  const origin = leaf.origin ?? leaf.id;
  const isReplay = leafIds.includes(leaf.id) && originOf(leaf.id) === origin;
  const latest = isReplay
    ? leafIds.filter((id) => originOf(id) === origin)
    : [...checkedEarlierWork(run, leafIds, leaf), leaf.id];
  return [...leafIds.filter((id) => !latest.includes(id)), ...latest];
}

/**
 * The leaves that a new check looks at, if they are not the task's latest work. That happens when a reused task has
 * another `verify` or `review` now. They move to the end too, so that the result is the work that was checked.
 */
function checkedEarlierWork(run: MutableRun, leafIds: readonly string[], { checks, candidate }: LeafInfo): string[] {
  if (checks === undefined) return [];
  const work = leafIds
    .flatMap((id) => run.leaves.get(id) ?? [])
    .filter((each) => each.candidate === candidate && !isCheck(each));
  const own = work.filter(({ id, repairs }) => id === checks || repairs === checks);
  return own.at(-1) === work.at(-1) ? [] : own.map(({ id }) => id);
}

function setLeaf(run: MutableRun, id: string, changes: (leaf: Leaf) => Partial<Leaf>): void {
  const leaf = run.leaves.get(id);
  if (leaf) run.leaves.set(id, { ...leaf, ...changes(leaf) });
}

function setAttempt(run: MutableRun, leafId: string, changes: Partial<Attempt>): void {
  setLeaf(run, leafId, ({ attempts }) => ({
    attempts: attempts.map((attempt, index) => (index === attempts.length - 1 ? { ...attempt, ...changes } : attempt)),
  }));
}

function clearWait(run: MutableRun, task: TaskState | undefined, candidate?: number): void {
  for (const id of task?.leafIds ?? []) {
    const leaf = run.leaves.get(id);
    if (leaf?.wait && (candidate ?? leaf.candidate) === leaf.candidate) setLeaf(run, id, () => ({ wait: undefined }));
  }
}
