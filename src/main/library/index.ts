// What `import … from 'fanfold'` gives.

import { resolve } from 'node:path';
import { z } from 'zod';
import type { JsonObject } from '../../shared/json.ts';
import type { Command } from '../../shared/plan/plan.ts';
import { FanfoldError, fromProblem } from '../../shared/problem.ts';
import { stillRunning } from '../../shared/run/rules/resume.ts';
import { type RunReport, reportOf } from '../../shared/run/views/report.ts';
import type { Script } from '../../shared/run/views/workflow.ts';
import { parseCount } from '../../shared/yaml/count.ts';
import { isGlob } from '../../shared/yaml/fields.ts';
import { MAX_CONCURRENCY } from '../../shared/yaml/limits.ts';
import type { Delivery, Start } from '../client/requests.ts';
import { dataFolder, runDir } from '../storage/data-folder.ts';

export { computeWaves, pickRunnable } from '../../shared/graph/schedule.ts';
export type { Json, JsonObject } from '../../shared/json.ts';
export { buildDepContext } from '../../shared/plan/dep-context.ts';
export type { Plan, Task } from '../../shared/plan/plan.ts';
export { sanitizePlan } from '../../shared/plan/sanitize.ts';
export { type ErrorCode, FanfoldError, type Problem, RouterError } from '../../shared/problem.ts';
export type { Receipt, RunReport, TaskReport } from '../../shared/run/views/report.ts';
export type { CodeOptions, Script, Workflow } from '../../shared/run/views/workflow.ts';
export type { Budget, Spend } from '../../shared/spend.ts';

// Without Node-API 10 the SQLite module would take the whole process down, with no message.
if (Number(process.versions.napi) < 10) {
  throw new FanfoldError('refused', {
    message: `The fanfold library needs Node 22.14 or later (on Node 23, 23.6), and this is ${process.versions.node}. Update Node, or start the script with \`fanfold run FILE\`, which works on Node 20.`,
  });
}

export interface WorkflowOptions<Args> {
  run: Script<Args>;
  /** Stored with the run, so they must be JSON. */
  args?: Args;
  /** `max_tokens` may also be written as `30k` or `20M`. */
  budget?: { max_tokens?: number | string; max_usd?: number };
  /** The folder to work in. Default: the current one. */
  repo?: string;
  name?: string;
  concurrency?: number;
  on_rate_limit?: 'wait' | 'fail';
  base?: string;
  setup?: Command;
  setup_inputs?: string[];
  copy?: string[];
  /** The id of an earlier run of the same function, to replay with its own `args` against its receipts. */
  resume?: string;
  /** Interrupts the run, which stays resumable. */
  signal?: AbortSignal;
}

const Options = z.strictObject({
  run: z.custom<Script>((value) => typeof value === 'function', 'must be a function'),
  args: z.record(z.string(), z.unknown()).default({}),
  budget: z
    .strictObject({
      max_tokens: z.preprocess((value) => parseCount(value) ?? value, z.int().nonnegative()).optional(),
      max_usd: z.number().nonnegative().optional(),
    })
    .optional(),
  repo: z.string().default('.'),
  name: z.string().optional(),
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional(),
  on_rate_limit: z.enum(['wait', 'fail']).optional(),
  base: z.string().optional(),
  setup: z.union([z.string(), z.array(z.string()).min(1)]).optional(),
  setup_inputs: z.array(z.string().refine(isGlob, 'must be a glob from the top of the repository')).optional(),
  copy: z.array(z.string()).optional(),
  resume: z.string().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/**
 * Plays a script function in this process, on the same journal, budget and workspaces as the command
 * line. A script that throws gives a report with the status `failed`; only bad options reject.
 */
export async function runWorkflow<Args = JsonObject>(options: WorkflowOptions<Args>): Promise<RunReport> {
  const parsed = Options.safeParse(options);
  if (!parsed.success) {
    throw new FanfoldError('bad_input', {
      message: `runWorkflow was called wrongly.\n${z.prettifyError(parsed.error)}`,
    });
  }
  const { run: script, repo, resume, signal, ...settings } = parsed.data;
  signal?.throwIfAborted();
  // Loaded late, so that importing the graph functions or an error class opens no native module.
  const [{ openEngine }, { checkMayAsk }, { ownRun }] = await Promise.all([
    import('../storage/engine.ts'),
    import('../client/who-may-ask.ts'),
    import('../owner/start/own-run.ts'),
  ]);
  using engine = await openEngine();
  await checkMayAsk(engine, resume ? 'resume' : 'start');
  const args: JsonObject = JSON.parse(JSON.stringify(settings.args));
  const request: Start | Delivery = resume
    ? { kind: 'command', runId: resume, command: { type: 'resume', budget: settings.budget } }
    : { kind: 'script', ...settings, args, folder: resolve(repo) };
  // The script is a function of this process, so this process has to be the owner.
  const handle = await ownRun(engine, request, { script });
  if ('type' in handle) throw fromProblem(stillRunning(handle.runId));
  if (signal?.aborted) handle.interrupt();
  signal?.addEventListener('abort', handle.interrupt);
  const run = await handle.finished.finally(() => signal?.removeEventListener('abort', handle.interrupt));
  return reportOf(run, runDir(engine.home, handle.id));
}

/** The folder of a run's transcripts and patches. A receipt's `patch.patch` is relative to it. */
export function runDirFor(runId: string): string {
  return runDir(dataFolder(), runId);
}
