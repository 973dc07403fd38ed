// The engine's side of `wf.code`.
import { resolve } from 'node:path';
import { agentNamed } from '../../../shared/agents/agent.ts';
import { agentWarnings, refuseUnlimited, unpricedWarnings } from '../../../shared/agents/describe.ts';
import { withFallbacks } from '../../../shared/agents/fallback.ts';
import { DEFAULT_AGENT } from '../../../shared/plan/plan.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { type RunFact, runWarning, type TaskInfo } from '../../../shared/run/model/events.ts';
import { attemptsOf, changeOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { type Receipt, receiptOf } from '../../../shared/run/views/report.ts';
import { locateFolder, locateProject } from '../../project/repository/project.ts';
import { findTask } from '../../reading/read-run.ts';
import { hashOf } from '../../storage/hash.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import type { RunContext } from '../../tasks/context.ts';
import type { LeafRequest } from '../../tasks/leaf-request.ts';
import { runTask } from '../../tasks/run-task.ts';
import { type TaskWork, taskRequest } from '../../tasks/task-request.ts';
import { snapshotFacts } from '../snapshot-facts.ts';
import { callTasks } from './call-tasks.ts';
import { type CheckedCode, checkCodeRequest } from './code-request.ts';

export interface ScriptCalls {
  code(request: unknown): Promise<Receipt | null>;
  /** Refuses new calls and waits for those under way: they are being paid for. */
  close(): Promise<void>;
  isClaimed(taskId: string): boolean;
}

export function openScriptCalls(context: RunContext, edited: boolean): ScriptCalls {
  const { engine, recorder } = context;
  const tasks = callTasks(recorder.run, edited);
  const pending = new Set<Promise<unknown>>();
  const locate = memoize(locateFolder);
  const locateRepository = memoize(locateProject);
  const snapshot = memoize(async (project) => {
    if (recorder.run.bases.has(project)) return;
    using _lock = await lockProject(storeOf(engine, project));
    await recorder.record(...(await snapshotFacts(engine, recorder.run.info, project)));
  });
  let closed = false;

  // One at a time: each starts git processes, and a script may make a thousand calls at once.
  let lastRequest: Promise<unknown> = Promise.resolve();
  function requestInTurn(work: TaskWork): Promise<LeafRequest> {
    const request = lastRequest.then(() => {
      context.signal.throwIfAborted();
      return taskRequest(context, work);
    });
    lastRequest = request.catch(() => undefined);
    return request;
  }

  async function code({ prompt, options, phase, branch }: CheckedCode): Promise<Receipt | null> {
    context.signal.throwIfAborted();
    const { isolation, schema, continue_id: sessionId, required } = options;
    const previous = sessionId ? taskOfSession(recorder.run, sessionId) : undefined;
    const agent = agentNamed(context.agents, options.agent ?? previous?.agent ?? DEFAULT_AGENT);
    if (sessionId) checkContinuable(context, agent.name, previous);
    // A continued session expects to find its own edits.
    const after = options.after.map((leafId) => taskOfLeaf(recorder.run, leafId));
    const dependsOn = [...new Set(after.length === 0 && previous ? [previous.id] : after)];

    const where = resolve(recorder.run.info.folder, options.workspace ?? '.');
    const hash = hashOf([options.label, prompt, agent.name, where, isolation, schema, sessionId, options.after]);
    const label = options.label ?? `${agent.name}-${hash.slice(0, 6)}`;
    const { id, call } = tasks.claim(hash, branch, label);

    const stage = recorder.run.tasks.get(id)?.stage;
    if (stage === undefined || stage === 'pending') {
      const called = withFallbacks([agent], context.agents);
      refuseUnlimited(recorder.run.budget, called);
      const info: TaskInfo = { id, agent: agent.name, phase, dependsOn, isolation, required, call };
      await recorder.record(
        ...(stage ? [] : [{ type: 'tasks.added', tasks: [info] } satisfies RunFact]),
        ...[...called.flatMap(agentWarnings), ...unpricedWarnings(recorder.run.budget, called)].map(runWarning),
        { type: 'task.started', taskId: id },
      );
      await runTask(context, id, async () => {
        const { top: project, folder } = await (isolation === 'worktree' ? locateRepository : locate)(where);
        if (isolation === 'worktree') await snapshot(project);
        return requestInTurn({
          taskId: id,
          label,
          call: { kind: 'agent', agent, prompt, schema, readable: [] },
          identity: { label: `${hash}#${call.occurrence}` },
          project,
          folder,
          continues: sessionId ? { sessionId, change: previous && changeOf(recorder.run, previous) } : undefined,
          reserveTokens: options.reserve_tokens,
          timeoutS: options.timeout,
        });
      });
    }
    const task = findTask(recorder.run, id);
    if (task.question) throw new FanfoldError('blocked', { message: `${id} asks: ${task.question}` });
    if (!task.problem) return receiptOf(recorder.run, task);
    if (!required && !context.signal.aborted) return null;
    throw new FanfoldError(task.problem.code, { ...task.problem, message: `${id}: ${task.problem.message}` });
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

/** The last task to finish a turn in the session, if it began in this run. */
function taskOfSession(run: Run, sessionId: string): TaskState | undefined {
  return [...run.tasks.values()].findLast(
    (task) => task.stage === 'done' && attemptsOf(run, task).some((attempt) => attempt.sessionId === sessionId),
  );
}

function checkContinuable({ agents }: RunContext, name: string, previous: TaskState | undefined): void {
  const { harness } = agentNamed(agents, name);
  const owner = previous?.agent ? agentNamed(agents, previous.agent) : undefined;
  if (harness !== 'generic' && (owner?.harness ?? harness) === harness) return;
  throw new FanfoldError('script', {
    message: `Agent "${name}" cannot continue this session: ${owner ? `it belongs to ${owner.harness}` : 'a generic agent has none'}.`,
    next: 'Use the agent that began the session, or leave out `continue_id`.',
  });
}
