import { relative } from 'node:path';
import { type Agent, DEFAULT_TIMEOUT_S } from '../../shared/agents/agent.ts';
import type { Json, JsonObject } from '../../shared/json.ts';
import { FanfoldError } from '../../shared/problem.ts';
import type { Change, LeafInfo } from '../../shared/run/model/events.ts';
import type { Receipt } from '../../shared/run/views/report.ts';
import type { AttemptPlace } from '../executor/open-workspace.ts';
import { replayChange, treeOf } from '../git/merge.ts';
import type { Call } from '../harness/common/call.ts';
import { combineCode } from '../landing/results/task-code.ts';
import { localProjectOf } from '../owner/local-projects.ts';
import { findTask } from '../reading/read-run.ts';
import { storeOf } from '../storage/project-store.ts';
import type { Contest } from './best-of.ts';
import type { Checks } from './checked-answer.ts';
import type { RunContext } from './context.ts';
import { type LeafRequest, leafIdentity } from './leaf-request.ts';

/** What a plan's task and a script's call have in common, once their text is final. */
export interface TaskWork {
  taskId: string;
  /** What the task's processes get as FANFOLD_TASK. */
  label: string;
  call: Call;
  /** For the leaf's identity, where they differ from `label` and the call's prompt. */
  identity?: { label?: string; prompt?: string; also?: Json[] };
  project: string;
  folder: string;
  /** `told` is what a new session has to know, should the CLI have lost that one. */
  continues?: { sessionId: string; receipt?: Receipt; change?: Change; told?: string };
  accepts?: JsonObject;
  reserveTokens?: number;
  timeoutS?: number;
  checks?: Checks;
  bestOf?: { agents: Agent[]; judge: string };
}

/** A task's main leaf, and what else is asked of it. With a contest, the candidates' leaves run in its place. */
export interface TaskRequest extends LeafRequest {
  checks?: Checks;
  contest?: Contest;
}

/** Merges the dependencies' code and asks for the task's main leaf. */
export async function taskRequest(context: RunContext, work: TaskWork): Promise<TaskRequest> {
  const { engine, recorder } = context;
  const { taskId, label, project, folder, identity = {} } = work;
  const { run } = recorder;
  const task = findTask(run, taskId);
  let { call } = work;
  let place: AttemptPlace = { kind: 'in_place', root: project, folder };
  let start: LeafInfo['start'];
  let startTree: string | undefined;

  if (task.isolation === 'worktree') {
    const store = storeOf(engine, project);
    const combined = await combineCode(engine, run, project, task.dependsOn);
    const { commit } = combined;
    const { carries, id: runId } = run.info;
    const { commit: from, conflicts } = carries ? await replayChange(store, runId, carries, commit) : combined;
    if (conflicts.length > 0) call = toldToResolve(call, task.dependsOn, conflicts);
    start = { project, commit, ...(conflicts.length > 0 && { conflicts }) };
    startTree = await treeOf(store, from);
    const { setup, setup_inputs: setupInputs } = run.info.settings;
    const local = await localProjectOf(context, store);
    place = { kind: 'clone', store, folder, from, after: work.continues?.change, local, setup, setupInputs };
  }

  function requestFor(call: Call, also: Json[] = [], candidate?: number): LeafRequest {
    const agent = call.kind === 'agent' ? call.agent : undefined;
    const id = leafIdentity({
      label: identity.label ?? label,
      call: call.kind === 'agent' ? { ...call, prompt: identity.prompt ?? call.prompt } : call,
      also: [relative(project, folder), ...(identity.also ?? []), ...also],
      setup: start && run.info.settings.setup,
      continuesLeaf: work.continues?.receipt?.leaf_id ?? work.continues?.sessionId,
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
    // Counted among its own agent's, so that a change to the other candidates leaves its identity alone.
    const occurrence = bestOf.agents.slice(0, index).filter(({ name }) => name === agent.name).length;
    return requestFor({ ...asked, agent }, [{ candidate: agent.name, occurrence }], index + 1);
  });
  return { ...requestFor(call), checks, contest: { candidates, judge: bestOf.judge } };
}

function toldToResolve(call: Call, dependencies: string[], files: string[]): Call {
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
