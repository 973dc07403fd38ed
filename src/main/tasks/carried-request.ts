// A task's finished work, merged onto its new start. If that merges cleanly it is a finished leaf at once, and goes to the
// task's `verify`. Its agent is called only for a conflict, or if that check fails.

import { agentNamed } from '../../shared/agents/agent.ts';
import type { LeafInfo } from '../../shared/run/model/events.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { agentNameOf, carryKey } from '../../shared/run/model/task.ts';
import { finishedAttempt } from '../../shared/run/rules/past-attempts.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { listNames } from '../../shared/text.ts';
import { replayChange } from '../git/merge.ts';
import { patchPath } from '../storage/data-folder.ts';
import { hashOf } from '../storage/hash.ts';
import { storeOf } from '../storage/project-store.ts';
import type { Checks } from './checked-answer.ts';
import type { TaskContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';
import { saveChange } from './save-change.ts';

const CARRIED =
  'You have done this before, on other files. What it builds on has changed since, and your work has been merged onto that.';

type Request = LeafRequest & { checks?: Checks; heard?: number };

/** Undefined unless there is work to carry in place of the leaf `usualId`. */
export async function carriedRequest(
  context: TaskContext,
  { leaf, label, call, place, accepts, reserveTokens, timeoutS, checks }: Request,
  usualId: string,
): Promise<Request | undefined> {
  const { engine, recorder } = context;
  const { run } = recorder;
  const task = findTask(run, leaf.taskId);
  const key = carryKey(task);
  const work = run.carried.get(key);
  if (!work || call.kind !== 'agent' || (work.insteadOf ?? usualId) !== usualId) return undefined;
  if (!work.insteadOf && finishedAttempt(run.leaves.get(usualId))) return undefined;

  const { start } = leaf;
  const merged =
    start && work.code && (await replayChange(storeOf(engine, start.project), run.info.id, work.code, start.commit));
  const conflicts = [...new Set([...(start?.conflicts ?? []), ...(merged?.conflicts ?? [])])];
  const { agent, sessionId, text, heard } = work;
  const id = hashOf([usualId, 'carried', work.code?.to, text]);
  const info: LeafInfo = {
    ...leaf,
    id,
    agent,
    candidate: task.choice?.candidate,
    continues: sessionId,
    carries: { key, insteadOf: usualId },
  };
  const request = {
    label,
    accepts,
    reserveTokens,
    timeoutS,
    heard,
    checks: { ...checks, retries: Math.max(1, checks?.retries ?? 0) },
  };
  const asked = { ...call, agent: agentNamed(context.agents, agent) };
  if (start && conflicts.length > 0) {
    const notice = `${CARRIED} That gave conflicts in: ${listNames(conflicts, 100)}. Resolve them, keep the intent of both sides, and leave no conflict markers. Then give your whole answer again.`;
    const prompt = [call.prompt, ...task.messages.slice(0, heard).map((message) => message.text), notice].join('\n\n');
    const onMerge = merged && place.kind === 'clone' ? { ...place, from: merged.commit } : place;
    return {
      ...request,
      leaf: { ...info, start: { ...start, conflicts } },
      call: { ...asked, prompt },
      promptWithoutSession: prompt,
      place: onMerge,
    };
  }
  if (!finishedAttempt(run.leaves.get(id))) {
    const change =
      start && (await saveChange(engine, run.info.id, start, merged?.commit ?? start.commit, patchPath(id, 1)));
    const attempts = [{ sessionId, text, agent: agent === agentNameOf(task) ? undefined : agent }];
    await recorder.record(
      { type: 'leaf.requested', leaf: info },
      { type: 'leaf.reused', leafId: id, change, attempts, sessionSpend: NO_SPEND },
    );
  }
  return { ...request, leaf: info, call: asked, place, checks: { ...request.checks, reviewed: id } };
}
