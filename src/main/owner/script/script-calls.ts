// The engine's side of `wf.code`.

import { resolve } from 'node:path';
import { type Agent, agentNamed } from '../../../shared/agents/agent.ts';
import { agentWarnings, refuseUnlimited, unpricedWarnings } from '../../../shared/agents/describe.ts';
import { withFallbacks } from '../../../shared/agents/fallback.ts';
import { HARNESSES } from '../../../shared/agents/harnesses.ts';
import { DEFAULT_AGENT } from '../../../shared/plan/plan.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { runWarning } from '../../../shared/run/model/events.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import type { TaskSpec } from '../../../shared/run/model/spec.ts';
import { inputsHash } from '../../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { agentNameOf, problemOf, questionOf } from '../../../shared/run/model/task.ts';
import { type Receipt, receiptOf } from '../../../shared/run/views/report.ts';
import { locateFolder, locateProject } from '../../project/repository/project.ts';
import { hashOf } from '../../storage/hash.ts';
import type { LeafRequest } from '../../tasks/leaf-request.ts';
import { runTask } from '../../tasks/run-task.ts';
import { taskRequest } from '../../tasks/task-request.ts';
import { taskOfSession, taskWork, type Where } from '../../tasks/task-work.ts';
import type { RunContext } from '../context.ts';
import { takeLateSnapshot } from '../snapshot-facts.ts';
import { callTasks } from './call-tasks.ts';
import { type CheckedCode, checkCodeRequest } from './code-request.ts';

export interface ScriptCalls {
  code(request: unknown): Promise<Receipt | null>;
  /** Refuses new calls and waits for those under way: they are being paid for. */
  close(): Promise<void>;
  isClaimed(taskId: string): boolean;
}

export function openScriptCalls(context: RunContext, edited: boolean): ScriptCalls {
  const { recorder } = context;
  const tasks = callTasks(recorder.run, edited);
  const pending = new Set<Promise<unknown>>();
  const locate = memoize(locateFolder);
  const locateRepository = memoize(locateProject);
  const snapshot = memoize(async (project) => {
    if (!recorder.run.bases.has(project)) await takeLateSnapshot(context, project);
  });
  let closed = false;

  // One at a time: each starts git processes, and a script may make a thousand calls at once.
  let lastRequest: Promise<unknown> = Promise.resolve();
  function requestInTurn(id: string, where: Where): Promise<LeafRequest> {
    const request = lastRequest.then(async () => {
      context.signal.throwIfAborted();
      return taskRequest(context, await taskWork(context, findTask(recorder.run, id), where));
    });
    lastRequest = request.catch(() => undefined);
    return request;
  }

  async function code({ prompt, options, phase, branch }: CheckedCode): Promise<Receipt | null> {
    context.signal.throwIfAborted();
    const { isolation, schema, continue_id: sessionId, required } = options;
    const previous = sessionId ? taskOfSession(recorder.run, sessionId) : undefined;
    const agent = agentNamed(context.agents, options.agent ?? (previous && agentNameOf(previous)) ?? DEFAULT_AGENT);
    if (sessionId) checkContinuable(context, agent, previous);
    // A call that continues a session starts from that session's code, unless `after` names other code.
    const after = options.after.map((leafId) => taskOfLeaf(recorder.run, leafId));
    const dependsOn = [...new Set(after.length === 0 && previous ? [previous.id] : after)];

    const { folder: opened, firstFolder = opened } = recorder.run.info;
    const [where, knownAs] = [
      resolve(opened, options.workspace ?? '.'),
      resolve(firstFolder, options.workspace ?? '.'),
    ];
    const hash = hashOf([options.label, prompt, agent.name, knownAs, isolation, schema, sessionId, options.after]);
    const label = options.label ?? `${agent.name}-${hash.slice(0, 6)}`;
    const { id, call } = tasks.claim(hash, branch, label);

    const stage = recorder.run.tasks.get(id)?.stage;
    if (stage === undefined || stage === 'pending') {
      const called = withFallbacks([agent], context.agents);
      refuseUnlimited(recorder.run.budget, called);
      const spec: TaskSpec = {
        kind: 'agent',
        id,
        agent: agent.name,
        prompt,
        literal: true,
        schema,
        depends_on: dependsOn,
        isolation,
        required,
        reserve_tokens: options.reserve_tokens,
        timeout_s: options.timeout,
        call: { ...call, label, phase, workspace: options.workspace, sessionId },
      };
      const warnings = [...called.flatMap(agentWarnings), ...unpricedWarnings(recorder.run.budget, called)];
      await Promise.all([
        recorder.record({ type: 'tasks.added', tasks: [spec] }, ...warnings.map(runWarning)),
        recorder.decide((run) => [{ type: 'task.started', taskId: id, inputs: inputsHash(run, findTask(run, id)) }]),
      ]);
      await runTask(context, id, async () => {
        const { top: project, folder } = await (isolation === 'worktree' ? locateRepository : locate)(where);
        if (isolation === 'worktree') await snapshot(project);
        return requestInTurn(id, { project, folder });
      });
    }

    const task = findTask(recorder.run, id);
    const [question, problem] = [questionOf(task), problemOf(task)];
    if (question) throw new FanfoldError('blocked', { message: `${id} asks: ${question}` });
    if (!problem) return receiptOf(recorder.run, task);
    if (!required && !context.signal.aborted) return null;
    throw new FanfoldError(problem.code, { ...problem, message: `${id}: ${problem.message}` });
  }

  return {
    async code(request) {
      if (closed)
        throw new FanfoldError('script', { message: 'The run has ended.', next: 'Await every wf.code call.' });
      const receipt = code(checkCodeRequest(request));
      pending.add(receipt);
      return receipt.finally(() => pending.delete(receipt));
    },
    async close() {
      closed = true;
      await Promise.allSettled(pending);
    },
    isClaimed: tasks.isClaimed,
  };
}

function memoize<T>(compute: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const results = new Map<string, Promise<T>>();
  return (key) => {
    const result = results.get(key) ?? compute(key);
    results.set(key, result);
    return result;
  };
}

function taskOfLeaf(run: Run, leafId: string): string {
  const taskId = run.leaves.get(leafId)?.taskId;
  if (taskId) return taskId;
  throw new FanfoldError('script', {
    message: '`after` names a receipt that is not from this run.',
    next: 'Pass receipts that wf.code gave in the same script.',
  });
}

function checkContinuable({ agents }: RunContext, { name, harness }: Agent, previous: TaskState | undefined): void {
  const owner = previous?.spec.kind === 'agent' ? agentNamed(agents, previous.spec.agent) : undefined;
  if (HARNESSES[harness].hasSessions && (owner?.harness ?? harness) === harness) return;
  throw new FanfoldError('script', {
    message: `Agent "${name}" cannot continue this session: ${owner ? `it belongs to ${owner.harness}` : `a ${harness} agent has none`}.`,
    next: 'Use the agent that began the session, or leave out `continue_id`.',
  });
}
