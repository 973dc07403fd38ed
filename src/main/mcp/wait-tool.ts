import { z } from 'zod';
import { waitForNews } from '../reading/wait.ts';
import { findRun, RUN_ID, RunView, viewRun } from './run-view.ts';
import { defineTool, READS } from './tool.ts';

/** The MCP SDK's client, and so most hosts, give up on a call after 60 seconds. */
const LONGEST_WAIT_S = 50;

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
    const options = { taskId: task, forAnswer: for_answer };
    const { run, hasNews } = await waitForNews(
      call.engine,
      before,
      options,
      () => timeout.aborted || call.signal.aborted,
    );
    return { ...viewRun(run), timed_out: !hasNews };
  },
});
