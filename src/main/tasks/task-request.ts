import { relative } from 'node:path';
import { DEFAULT_TIMEOUT_S } from '../../shared/agents/agent.ts';
import type { Json } from '../../shared/json.ts';
import { FanfoldError } from '../../shared/problem.ts';
import type { LeafInfo } from '../../shared/run/model/events.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { baseOf } from '../../shared/run/model/select.ts';
import { dependencyIdsOf } from '../../shared/run/model/task.ts';
import type { ClonePlace, Job, Place } from '../executor/executor.ts';
import { replayChange, treeOf } from '../git/merge.ts';
import { combineCode } from '../landing/results/task-code.ts';
import { storeOf } from '../storage/project-store.ts';
import type { Contest } from './best-of.ts';
import { carriedRequest } from './carried-request.ts';
import type { Checks } from './checked-answer.ts';
import type { TaskContext } from './context.ts';
import { type LeafRequest, leafIdentity } from './leaf-request.ts';
import type { TaskWork, Where } from './task-work.ts';

/** A task's main leaf, and what else is asked of it. With a contest, the candidates' leaves run in its place. */
export interface TaskRequest extends LeafRequest {
  checks?: Checks;
  contest?: Contest;
  /** How many of the task's messages this leaf has answered already. */
  heard?: number;
}

/** Merges the dependencies' code and asks for the task's main leaf. */
export async function taskRequest(context: TaskContext, work: TaskWork): Promise<TaskRequest> {
  const usual = await usualRequest(context, work);
  return (await carriedRequest(context, usual, usual.contest?.candidates[0]?.leaf.id ?? usual.leaf.id)) ?? usual;
}

async function usualRequest(context: TaskContext, work: TaskWork): Promise<TaskRequest> {
  const { engine, recorder } = context;
  const { taskId, label, project, folder, identity = {} } = work;
  const { run } = recorder;
  const task = findTask(run, taskId);
  let { call } = work;
  const where = { repository: context.repositories.idOf(project), folder: relative(project, folder) };
  let place: Place = { kind: 'in_place', ...where };
  let start: LeafInfo['start'];
  let startTree: string | undefined;

  if (task.spec.isolation === 'worktree') {
    const store = storeOf(engine, project);
    const combined = await combineCode(engine, run, project, dependencyIdsOf(task));
    const { commit } = combined;
    const runId = run.info.id;
    // A task that builds on another has that change from it, and perhaps rewritten.
    const carries = commit === baseOf(run, project) ? run.info.carries : undefined;
    const { commit: from, conflicts: own } = carries ? await replayChange(store, runId, carries, commit) : combined;
    const conflicts = [...new Set([...own, ...(carries?.conflicts ?? [])])];
    if (conflicts.length > 0) call = toldToResolve(call, dependencyIdsOf(task), conflicts);
    start = { project, commit, ...(conflicts.length > 0 && { conflicts }) };
    startTree = await treeOf(store, from);
    const earlier = work.continues?.change;
    const after = earlier && { commit: earlier.commit, kept: earlier.kept };
    place = { ...clonePlace(context, work, from), after };
  }

  function requestFor(call: Job, also: Json[] = [], candidate?: number): LeafRequest {
    const agent = call.kind === 'agent' ? call.agent : undefined;
    const id = leafIdentity({
      label: identity.label ?? label,
      call: call.kind === 'agent' ? { ...call, prompt: identity.prompt ?? call.prompt } : call,
      also: [where.folder, ...(identity.also ?? []), ...also],
      setup: start && run.info.settings.setup,
      continuesLeaf: work.continues?.leafId ?? work.continues?.sessionId,
      startTree,
    });
    return {
      leaf: { id, taskId, purpose: 'task', agent: agent?.name, candidate, start, continues: work.continues?.sessionId },
      label,
      call,
      promptWithoutSession:
        call.kind === 'agent' && work.continues?.told ? `${work.continues.told}\n\n${call.prompt}` : undefined,
      place,
      accepts: work.accepts,
      reserveTokens: work.reserveTokens ?? agent?.reserve_tokens ?? 0,
      timeoutS: work.timeoutS ?? agent?.timeout_s ?? DEFAULT_TIMEOUT_S,
    };
  }

  const { checks, bestOf } = work;
  if (!bestOf || call.kind !== 'agent') return { ...requestFor(call), checks };
  const asked = call;
  const candidates = bestOf.agents.map((agent, index) => {
    // Numbered among the candidates of the same agent, so that adding or removing another agent's leaves this leaf's id
    // unchanged.
    const occurrence = bestOf.agents.slice(0, index).filter(({ name }) => name === agent.name).length;
    return requestFor({ ...asked, agent }, [{ candidate: agent.name, occurrence }], index + 1);
  });
  return { ...requestFor(call), checks, contest: { candidates, judge: bestOf.judge } };
}

export function clonePlace(
  { recorder: { run }, repositories }: TaskContext,
  { project, folder }: Where,
  from: string,
): ClonePlace {
  const { setup, setup_inputs: setupInputs, copy } = run.info.settings;
  const where = { repository: repositories.idOf(project), folder: relative(project, folder) };
  return { kind: 'clone', ...where, base: baseOf(run, project), from, copy, setup, setupInputs };
}

function toldToResolve(call: Job, dependencies: string[], files: string[]): Job {
  if (call.kind === 'command') {
    throw new FanfoldError('conflict', {
      message: `The changes of ${dependencies.join(', ')} conflict in ${files.join(', ')}.`,
      next: 'Put an agent task before this command to resolve them, or make one of those tasks depend on the other.',
      files,
    });
  }
  const notice = [
    'The changes that you build on touch the same places, and merging them gave conflicts in:',
    ...files.map((file) => `- ${file}`),
    'Resolve them first. Keep the intent of every side, and leave no conflict markers.',
  ].join('\n');
  return { ...call, prompt: `${call.prompt}\n\n${notice}` };
}
