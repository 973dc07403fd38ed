// The tools that start, show, stop, resume and wait for runs.

import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { findTask } from '../../shared/run/model/graph.ts';
import { hasEnded } from '../../shared/run/model/task.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import { abbreviate } from '../../shared/text.ts';
import { MAX_CONCURRENCY } from '../../shared/yaml/limits.ts';
import { send, start } from '../client/send.ts';
import { checkMayAsk } from '../client/who-may-ask.ts';
import { planPath } from '../project/repository/project-paths.ts';
import { listRuns, readOn, readRun, runOf } from '../reading/read-run.ts';
import { GOAL, oneOfPlanAndFile, PLAN_INPUT, PlanView, saveGivenPlan } from './given-plan.ts';
import { agentsOf, findRun, RUN_ID, RunView, shortGoal, viewRun } from './run-view.ts';
import { defineTool, READS, SPENDS, type Tool, type ToolContext } from './tool.ts';

export const LIMITS = {
  max_tokens: z.int().min(1).optional().describe('The limit on input plus output tokens, cached ones included.'),
  max_usd: z.number().positive().optional().describe('The limit on cost, in dollars. It holds only for priced agents.'),
};

const startTool = defineTool({
  name: 'fanfold_start_run',
  title: 'Start a run',
  description:
    'Step 3. Starts a saved plan and returns at once with its `run_id`. It spends money, so it needs a budget: the plan’s own, or `max_tokens` here. The run goes on in the background even if this chat ends, and its tasks work in clones of the repository. A plan with commands, in-place tasks or its own agents first waits for the person to approve it. Each call starts a new run: follow this one with fanfold_wait.',
  annotations: SPENDS,
  input: z.object({
    file: z
      .string()
      .optional()
      .describe('The file that fanfold_save_plan returned, or another plan in the repository.'),
    goal: GOAL.optional(),
    ...LIMITS,
    concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional().describe('The most tasks at once.'),
    reuse: RUN_ID.optional().describe(
      'An earlier run. After a change to the plan, this takes over its unchanged tasks at no cost, and starts from the same files as it did.',
    ),
    rebase: z.boolean().optional().describe('With `reuse`: start from the files as they are now instead.'),
    ...PLAN_INPUT,
    plan: PLAN_INPUT.plan.optional().describe('Instead of `file`: a plan to save first, as fanfold_save_plan does.'),
  }),
  output: RunView.extend({ file: z.string(), repairs: PlanView.shape.repairs.optional() }),
  async run(given, call) {
    // Before the plan is saved.
    await checkMayAsk(call.engine, 'start', call);
    oneOfPlanAndFile(given);
    const { engine, project, allowCommands } = call;
    const { goal, args, concurrency, max_tasks: maxTasks, max_tokens, max_usd } = given;
    const earlier = given.reuse === undefined ? undefined : await findRun(call, given.reuse);
    const reuse = earlier && { runId: earlier.info.id, rebase: given.rebase };
    const { path: file, view } =
      given.file === undefined ? await saveGivenPlan(given, call) : { path: await planPath(project, given.file) };
    const options = { folder: project.folder, file, args, maxTasks, concurrency, budget: { max_tokens, max_usd } };
    const { runId } = await start(engine, { kind: 'plan', ...options, reuse, coordinator: { goal, allowCommands } });
    return { ...viewRun(await readRun(engine, runId)), file: relative(project.folder, file), repairs: view?.repairs };
  },
});

const status = defineTool({
  name: 'fanfold_run_status',
  title: 'Show a run',
  description:
    'Where a run stands now: each task’s state and error, the budget left, what waits for a person, and the next step. To follow a run, call fanfold_wait rather than this in a loop.',
  annotations: READS,
  input: z.object({ run_id: RUN_ID, offset: z.int().min(0).default(0).describe('How many tasks to pass over.') }),
  output: RunView,
  run: async ({ run_id, offset }, call) => viewRun(await findRun(call, run_id), offset),
});

const ListedRun = RunView.pick({ run_id: true, goal: true, status: true, agents: true }).extend({
  started_at: z.string(),
  tasks: z.int(),
  done: z.int(),
  unapplied_patches: z.int(),
  needs_person: z.boolean(),
});

const list = defineTool({
  name: 'fanfold_list_runs',
  title: 'List runs',
  description:
    'This repository’s runs, newest first, whoever started them. Call it when you are unsure whether work is already under way, before you start it again.',
  annotations: READS,
  input: z.object({ limit: z.int().min(1).max(50).default(10) }),
  output: z.object({ runs: z.array(ListedRun) }),
  async run({ limit }, { engine, project }) {
    const runs: z.infer<typeof ListedRun>[] = [];
    const summaries = await listRuns(engine, { project: project.top, limit });
    for (const { id, status, createdAt, tasks, done, unapplied } of summaries) {
      const run = await readRun(engine, id);
      runs.push({
        run_id: id,
        goal: abbreviate(shortGoal(run), 200),
        status,
        agents: agentsOf(run),
        started_at: new Date(createdAt).toISOString(),
        tasks,
        done,
        unapplied_patches: unapplied,
        needs_person: needsOf(run).length > 0,
      });
    }
    return { runs };
  },
});

async function sendFromChat(call: ToolContext, name: string, command: RunCommand): Promise<z.infer<typeof RunView>> {
  const { engine, allowCommands } = call;
  const runId = (await findRun(call, name)).info.id;
  await send(engine, runId, command, { coordinator: { allowCommands } });
  return viewRun(await readRun(engine, runId));
}

const stop = defineTool({
  name: 'fanfold_stop_run',
  title: 'Stop a run',
  description:
    'Stops a run, or one `task` of it, and returns once its agents have ended. Finished and partial work is kept, and fanfold_resume_run goes on from there.',
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.object({ run_id: RUN_ID, task: z.string().optional().describe('Stop only this task.') }),
  output: RunView,
  run: ({ run_id, task }, call) => sendFromChat(call, run_id, { type: 'stop', taskId: task }),
});

const resume = defineTool({
  name: 'fanfold_resume_run',
  title: 'Resume a run',
  description:
    'Goes on with a run that was interrupted, was stopped or failed, in the background. Finished tasks are not run or paid for again. Limits are for the whole run, what it has spent included; raise them only if the person agrees. It approves nothing: what waits for a person still does.',
  annotations: SPENDS,
  input: z.object({
    run_id: RUN_ID,
    ...LIMITS,
    task: z.string().optional().describe('Try only this failed task again, with those that were skipped for it.'),
    fresh: z.boolean().optional().describe('Start cut-short tasks over instead of continuing their sessions.'),
    carry: z
      .boolean()
      .optional()
      .describe('Merge the patches of stale tasks onto the new results, and call their agents only if that fails.'),
  }),
  output: RunView,
  async run({ run_id, task: taskId, fresh, carry, ...budget }, call) {
    if (taskId === undefined) return sendFromChat(call, run_id, { type: 'resume', budget, fresh, carry });
    return sendFromChat(call, run_id, { type: 'retry', taskId, budget, fresh });
  },
});

/** The MCP SDK's client, and so most hosts, give up on a call after 60 seconds. */
const LONGEST_WAIT_S = 50;
const POLL_MS = 200;

const wait = defineTool({
  name: 'fanfold_wait',
  title: 'Wait for a run',
  description: `Step 4. Waits until a run has ended or needs a person, and returns its state. It returns after at most ${LONGEST_WAIT_S} seconds, with \`timed_out\` true: runs take many minutes, so that is no failure. Just call it again.`,
  annotations: READS,
  input: z.object({
    run_id: RUN_ID,
    task: z.string().optional().describe('Also return as soon as this task has ended.'),
    for_answer: z
      .boolean()
      .default(false)
      .describe('You have told the person what waits for them: wait for their answer and what follows.'),
    timeout_s: z.number().min(0).default(LONGEST_WAIT_S).describe(`More than ${LONGEST_WAIT_S} counts as that.`),
  }),
  output: RunView.extend({ timed_out: z.boolean() }),
  async run({ run_id, task, for_answer, timeout_s }, call) {
    const timeout = AbortSignal.timeout(Math.ceil(Math.min(timeout_s, LONGEST_WAIT_S) * 1000));
    const before = await findRun(call, run_id);
    if (task !== undefined) findTask(before, task);
    const known = new Set(needsOf(before).map((need) => need.task));
    for (let reading = await readOn(call.engine, before.info.id); ; ) {
      const run = runOf(reading);
      const needs = needsOf(run);
      // Until its owner has let go, a run that has ended could not be resumed.
      const isOver = reading.hasNoOwner && !(for_answer && needs.length > 0);
      const hasNewNeed = needs.some((need) => !known.has(need.task));
      const hasNews = isOver || hasNewNeed || (task !== undefined && hasEnded(findTask(run, task)));
      if (hasNews || timeout.aborted || call.signal.aborted) return { ...viewRun(run), timed_out: !hasNews };
      await sleep(POLL_MS);
      reading = await readOn(call.engine, before.info.id, reading);
    }
  },
});

export const runTools: Tool[] = [startTool, status, list, stop, resume, wait];
