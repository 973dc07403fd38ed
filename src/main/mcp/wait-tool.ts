import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { hasEnded } from '../../shared/run/decide.ts';
import { needsOf } from '../../shared/run/needs.ts';
import type { Run } from '../../shared/run/state.ts';
import { findTask, readOn, runOf } from '../engine/read-run.ts';
import { findRun, RUN_ID, RunView, viewRun } from './run-view.ts';
import { defineTool, READS } from './tool.ts';

/** The MCP SDK's client, and so most hosts, give up on a call after 60 seconds. */
const LONGEST_WAIT_S = 50;
const POLL_MS = 200;

export const waitTool = defineTool({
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
    const isNews = (run: Run): boolean =>
      needsOf(run).some((need) => !known.has(need.task)) || (task !== undefined && hasEnded(findTask(run, task)));

    for (let reading = await readOn(call.engine, before.info.id); ; ) {
      const run = runOf(reading);
      // Until its owner has let go, a run that has ended could not be resumed.
      const isOver = reading.abandoned && !(for_answer && needsOf(run).length > 0);
      const isDone = isOver || isNews(run);
      if (isDone || timeout.aborted || call.signal.aborted) return { ...viewRun(run), timed_out: !isDone };
      await sleep(POLL_MS);
      reading = await readOn(call.engine, before.info.id, reading);
    }
  },
});
