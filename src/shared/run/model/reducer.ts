import type { FenceSettings } from '../../agents/agent.ts';
import type { RunSettings } from '../../plan/plan.ts';
import { NO_SPEND } from '../../spend.ts';
import type { RunEvent } from './events.ts';
import type { MutableRun } from './mutable-run.ts';
import { changeTask, clearWait, reopen, setLeaf } from './mutable-run.ts';
import { reducePull } from './pull.ts';
import { applyToGraph, isOfGraph } from './reduce-edits.ts';
import { applyToLeaves, isOfLeaves } from './reduce-leaves.ts';
import { applyToTasks, isOfTasks } from './reduce-tasks.ts';
import type { RunInfo } from './spec.ts';
import type { Run } from './state.ts';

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
    edits: [],
    answeredProposals: new Set(),
    carried: new Map(),
  };
}

/** Updates the draft's tasks and leaves, and returns the changes to the run's own fields. */
function apply(run: MutableRun, event: RunEvent): Partial<Run> {
  if (isOfTasks(event)) return applyToTasks(run, event);
  if (isOfGraph(event)) return applyToGraph(run, event);
  if (isOfLeaves(event)) return applyToLeaves(run, event);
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
        info: {
          ...run.info,
          agents: event.agents,
          settings: { ...withFence(run.info.settings, event.fence), ...(event.runsOn && { runs_on: event.runsOn }) },
        },
        status: 'running',
        periods: [...endPeriod(run, run.updatedAt), { from: at }],
        budget: event.budget,
        holds: new Map(),
        stoppedAgents: new Map(),
        warnings: run.warnings.filter(({ untilResume }) => !untilResume),
        isDismissed: undefined,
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
    case 'pull.linked':
    case 'pull.opened':
    case 'pull.pushing':
    case 'pull.pushed':
    case 'pull.described':
    case 'pull.seen':
    case 'pull.tended':
      return { pull: reducePull(run.pull, event), isDismissed: undefined };
    case 'run.dismissed':
      return { isDismissed: true };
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
  }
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
  const { project, folder, source, firstFolder = folder } = run.info;
  const file = source.file && move(source.file);
  return {
    info: { ...run.info, project: move(project), folder: move(folder), firstFolder, source: { ...source, file } },
    bases: new Map([...run.bases].map(([top, commit]) => [top === from ? to : top, commit])),
  };
}

function endPeriod({ periods }: Run, at: number): Run['periods'] {
  return periods.map(({ from, to = at }) => ({ from, to }));
}
