import { DEFAULT_AGENT, DEFAULT_CONTEXT_LIMIT } from '../../../shared/plan/plan.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import type { RunInfo, TaskSpec } from '../../../shared/run/model/spec.ts';
import { combinedVerify } from '../../../shared/run/rules/added-tasks.ts';
import { followUpTask, roundTaskId, sessionOf, threadOf } from '../../../shared/run/rules/follow-ups.ts';
import { selectedTasks } from '../../../shared/run/rules/selected-tasks.ts';
import type { RoundStart } from '../../client/requests.ts';
import { readSettledRun } from '../../landing/results/selection.ts';
import { settingsToResumeWith } from '../../project/runs/resume-agents.ts';
import { readRun } from '../../reading/read-run.ts';
import { refuseBusySession, spentElsewhere } from '../../reading/thread.ts';
import type { Engine } from '../../storage/engine.ts';
import type { NewRun } from './create-run.ts';

/** A round of fixes: on the pull request's branch, a task for each agent that is asked something, in its session. */
export async function newRoundRun(engine: Engine, { round, start, asks, budget }: RoundStart): Promise<NewRun> {
  const holder = asItStands(await readSettledRun(engine, round.holder));
  const { agents, fence } = await settingsToResumeWith(engine, holder);
  const tasks: TaskSpec[] = [];
  for (const { from, role, prompt, news, after } of asks) {
    const base = roundTaskId(from?.taskId ?? 'fix');
    let id = base;
    // The second name is that of the task which mends the merged result.
    for (let number = 2; id === 'mend' || id === 'resolve' || tasks.some((task) => task.id === id); number += 1)
      id = `${base}-${number}`;
    const own = { id, role, depends_on: after.flatMap((at) => tasks[at]?.id ?? []), added: 'fanfold' } as const;
    if (!from) {
      tasks.push({
        kind: 'agent',
        agent: DEFAULT_AGENT,
        prompt: `${prompt}\n\n${news}`,
        literal: true,
        isolation: 'worktree',
        required: true,
        ...own,
      });
      continue;
    }
    const run = asItStands(await readRun(engine, from.runId));
    const task = findTask(run, from.taskId);
    const { id: sessionId } = sessionOf(run, task);
    await refuseBusySession(engine, run, sessionId ? [sessionId] : []);
    const spent = sessionId ? await spentElsewhere(engine, run, sessionId) : undefined;
    tasks.push({ ...followUpTask(run, task, prompt, news, spent), ...own });
  }

  const { source, project, folder, args, settings } = holder.info;
  const verify =
    settings.verify ?? holder.verdicts.at(-1)?.command ?? combinedVerify(holder, selectedTasks(holder, []));
  const mending = verify && {
    verify,
    retries: settings.retries ?? 1,
    mender: tasks.findLast((task) => task.kind === 'agent')?.agent,
  };
  const info: NewRun['info'] = {
    name: `Fixes to #${holder.pull?.number}: ${holder.info.name}`,
    project,
    folder,
    // The file still holds the agents that it declares, for a resume.
    source: { kind: 'plan', file: source.kind === 'plan' ? source.file : undefined },
    args,
    settings: { ...settings, ...mending, fence: fence.fence, writable: fence.writable, budget, base: start },
    contextLimit: DEFAULT_CONTEXT_LIMIT,
    isOnPull: true,
    round,
  };
  async function onSnapshot(_id: string, snapshot: string): Promise<{ info: Partial<RunInfo>; tasks: TaskSpec[] }> {
    const follows = {
      runId: round.holder,
      taskId: asks[0]?.from?.taskId ?? '',
      thread: threadOf(holder),
      before: snapshot,
    };
    // The markers are in the snapshot itself, so nothing is carried but the duty to resolve them.
    const carries = round.merges && { from: snapshot, to: snapshot, conflicts: round.merges.conflicts };
    return { info: { follows, carries }, tasks };
  }
  return { info, agents, tasks, facts: [], onSnapshot };
}
