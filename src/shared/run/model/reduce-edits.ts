// The reducer's part for changes to the graph.

import type { RunEvent } from './events.ts';
import { specsOf, tasksOf } from './graph.ts';
import type { MutableRun } from './mutable-run.ts';
import { changeTask, reopen, untested } from './mutable-run.ts';
import type { TaskSpec } from './spec.ts';
import type { Run, TaskRecord, TaskState } from './state.ts';
import { carryKey } from './task.ts';

type GraphEvent = Extract<RunEvent, { type: `graph.${string}` }>;

export function isOfGraph(event: RunEvent): event is GraphEvent {
  return event.type.startsWith('graph.');
}

export function applyToGraph(run: MutableRun, event: GraphEvent): Partial<Run> {
  const touched = { updatedAt: event.at };
  switch (event.type) {
    case 'graph.edited':
      return { ...touched, ...untested(run), ...applyEdit(run, event), stoppedAgents: new Map() };
    case 'graph.skipped':
      for (const id of event.taskIds) changeTask(run, id, () => ({ isSkipped: event.isSkipped }));
      for (const id of event.outdated) outdate(run, id);
      return { ...touched, ...untested(run) };
    // These three can come long after the run has ended, so they leave its times alone.
    case 'graph.held':
      return { held: { ...event.held, at: event.at }, isDismissed: undefined };
    case 'graph.released':
      return { held: undefined };
    case 'graph.declined':
      return { answeredProposals: new Set([...run.answeredProposals, ...event.proposals]) };
    case 'graph.carried':
      return { ...touched, carried: new Map([...run.carried, ...event.work]) };
  }
}

function applyEdit(run: MutableRun, { edit, effects, outdated }: GraphEvent & { type: 'graph.edited' }): Partial<Run> {
  const { plan, agents, accepts = [] } = edit;
  const items = Map.groupBy(run.tasks.values(), ({ item }) => item?.group);
  const withItems = (id: string): string[] => [id, ...(items.get(id) ?? []).map((item) => item.id)];
  const redefined = new Set([...effects.added, ...effects.changed, ...effects.again, ...effects.restarted]);
  const carried = new Map(run.carried);
  for (const spec of edit.tasks) {
    const { id } = spec;
    if (!run.tasks.has(id)) run.tasks.set(id, { id, spec, stage: 'pending', leafIds: [], messages: [] });
    for (const each of withItems(id)) changeTask(run, each, (task) => withSpec(task, spec));
    if (!redefined.has(id)) continue;
    changeTask(run, id, () => ({ isSkipped: false, isRemoved: false }));
    for (const task of tasksOf(run, withItems(id))) carried.delete(carryKey(task));
  }
  const ungrouped = edit.tasks.flatMap(({ id, for_each }) => (for_each === undefined ? withItems(id).slice(1) : []));
  const gone = [...edit.removed.flatMap(withItems), ...ungrouped];
  for (const id of gone) changeTask(run, id, () => ({ isRemoved: true, list: undefined }));
  for (const id of outdated) outdate(run, id);
  for (const id of [...gone, ...effects.restarted.flatMap(withItems)]) outdate(run, id, 'now');

  const { info } = run;
  const others = info.agents.filter(({ name }) => !agents.some((each) => each.name === name));
  const followed = plan && {
    source: { kind: 'plan', file: plan.file } as const,
    args: plan.args,
    contextLimit: plan.contextLimit,
    settings: plan.settings,
    written: plan.written,
    coordinator: info.coordinator && { ...info.coordinator, planDigest: plan.digest },
  };
  return {
    info: { ...info, ...followed, agents: [...others, ...agents] },
    edits: [...run.edits, { id: edit.id, effects }],
    planned: plan ? specsOf(run).filter(({ added, mends }) => !added && !mends) : run.planned,
    answeredProposals: new Set([...run.answeredProposals, ...accepts]),
    carried,
  };
}

/** Drops what the new spec has no place for. */
function withSpec({ list, messages }: TaskState, spec: TaskSpec): Partial<TaskRecord> {
  const forOne = spec.kind === 'agent' ? messages.map((message) => ({ ...message, candidate: undefined })) : [];
  const hasCandidates = spec.kind === 'agent' && spec.best_of !== undefined;
  return {
    spec,
    list: spec.for_each === undefined ? undefined : list,
    ...(!hasCandidates && { candidates: undefined, choice: undefined, messages: forOne }),
  };
}

/** Its results go, since they may hold code that is no longer part of the run. Its leaves stay on record. */
function outdate(run: MutableRun, id: string, when: 'now' | 'later' = 'later'): void {
  const task = run.tasks.get(id);
  if (!task || (task.stage === 'omitted' && task.isLeftOver && task.item)) return;
  const changes = { results: undefined, withdrawn: undefined, list: task.list && { ...task.list, isCurrent: false } };
  if (task.stage === 'started') {
    run.tasks.set(id, { ...task, ...changes, outdated: task.outdated === 'now' ? 'now' : when });
    return;
  }
  changeTask(run, id, () => ({ ...changes, inputs: undefined }));
  reopen(run, id);
}
