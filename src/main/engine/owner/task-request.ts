import { relative } from 'node:path';
import type { Json, JsonObject } from '../../../shared/json.ts';
import { DEFAULT_TIMEOUT_S } from '../../../shared/plan/plan.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { LeafInfo } from '../../../shared/run/events.ts';
import type { Receipt } from '../../../shared/run/report.ts';
import { replayChange, treeOf } from '../../git/merge.ts';
import type { Call } from '../../harness/call.ts';
import type { AttemptPlace } from '../attempt/open-workspace.ts';
import { storeOf } from '../project-store.ts';
import { findTask } from '../read-run.ts';
import { combineCode } from '../task-code.ts';
import type { RunContext } from './context.ts';
import { copiesFor } from './copies.ts';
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
  continues?: { sessionId: string; receipt?: Receipt };
  accepts?: JsonObject;
  reserveTokens?: number;
  timeoutS?: number;
}

/** Merges the dependencies' code and asks for the task's main leaf. */
export async function taskRequest({ engine, recorder }: RunContext, work: TaskWork): Promise<LeafRequest> {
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
    const copies = await copiesFor(recorder, store);
    place = { kind: 'clone', store, folder, from, copies, setup: run.info.settings.setup };
  }

  const agent = call.kind === 'agent' ? call.agent : undefined;
  const id = leafIdentity({
    label: identity.label ?? label,
    call: call.kind === 'agent' ? { ...call, prompt: identity.prompt ?? call.prompt } : call,
    also: [relative(project, folder), ...(identity.also ?? [])],
    setup: start && run.info.settings.setup,
    continuesLeaf: work.continues?.receipt?.leaf_id ?? work.continues?.sessionId,
    startTree,
  });
  return {
    leaf: { id, taskId, purpose: 'task', agent: agent?.name, start, continues: work.continues?.sessionId },
    label,
    call,
    place,
    accepts: work.accepts,
    reserveTokens: work.reserveTokens ?? agent?.reserve_tokens ?? 0,
    timeoutS: work.timeoutS ?? agent?.timeout_s ?? DEFAULT_TIMEOUT_S,
  };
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
