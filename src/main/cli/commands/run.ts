import { type Json, parseJson } from '../../../shared/json.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { NETWORK_ALLOWED } from '../../../shared/run/rules/revisions.ts';
import type { Budget } from '../../../shared/spend.ts';
import { resumeRun } from '../../owner/resume-run.ts';
import { reviseRun } from '../../owner/revise-run.ts';
import { isScriptFile, startScriptRun } from '../../owner/script/run-script.ts';
import { startPlanRun } from '../../owner/start-run.ts';
import { createDemo } from '../../project/starters/demo.ts';
import { readRun } from '../../reading/read-run.ts';
import { type Engine, openEngine } from '../../storage/engine.ts';
import type { Reuse } from '../../tasks/inherit.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { harmless, note } from '../output/terminal.ts';
import { resolveResult, resolveRun } from './find-run.ts';
import { runToEnd } from './run-to-end.ts';

interface LimitOptions extends CommonOptions {
  maxTokens?: number;
  maxUsd?: number;
}

interface RunOptions extends LimitOptions {
  arg?: Record<string, string>;
  concurrency?: number;
  maxTasks: number;
  reuse?: string;
  rebase?: boolean;
}

export async function run(file: string, options: RunOptions): Promise<number> {
  using engine = await openEngine();
  const { repo: folder = '.', arg: args = {}, concurrency, maxTasks } = options;
  const common = { folder, file, budget: budgetOf(options), concurrency, reuse: await reuseOf(engine, options) };
  const scriptArgs = Object.fromEntries(Object.entries(args).map(([key, text]) => [key, scriptArg(text)]));
  return await runToEnd(engine, options, (onOutput) =>
    isScriptFile(file)
      ? startScriptRun(engine, { ...common, args: scriptArgs, onOutput })
      : startPlanRun(engine, { ...common, args, maxTasks }),
  );
}

async function reuseOf(engine: Engine, options: RunOptions): Promise<Reuse | undefined> {
  const { reuse, rebase } = options;
  if (reuse !== undefined) return { runId: await resolveResult(engine, reuse, options), rebase };
  if (!rebase) return undefined;
  throw new FanfoldError('bad_input', {
    message: '--rebase is for --reuse. Any other run starts from the working tree as it is now.',
    next: 'Add --reuse RUN, or leave it out.',
  });
}

export async function resume(name: string, options: LimitOptions & { fresh?: boolean }): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  return await runToEnd(engine, options, (onOutput) =>
    resumeRun(engine, runId, { budget: budgetOf(options), fresh: options.fresh, onOutput }),
  );
}

export async function revise(
  name: string,
  taskId: string,
  typed: string | undefined,
  options: LimitOptions & { network?: boolean },
): Promise<number> {
  const { network } = options;
  const message = typed ?? (network ? NETWORK_ALLOWED : '');
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  // A script prints nothing before its process has started, by which time the progress view is up.
  let relay: (text: string) => void = () => {};
  const onOutput = (text: string): void => relay(text);
  const handle = await reviseRun(engine, runId, { taskId, message, network, budget: budgetOf(options), onOutput });
  if (!handle) {
    note(harmless(`${taskId} has the message. Follow it with \`fanfold logs ${runId} ${taskId} -f\`.\n`));
    printRun(engine, await readRun(engine, runId), options);
    return EXIT.ok;
  }
  return await runToEnd(engine, options, async (show) => {
    relay = show;
    return handle;
  });
}

export async function demo(options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  const { folder, file } = await createDemo(engine);
  note('This demo is scripted: no model is called and nothing is spent. The clones, patches and apply are real.\n');
  const status = await runToEnd(engine, options, () => startPlanRun(engine, { folder, file }));
  note(harmless(`\nThe scratch repository is ${folder}\nOpen it in the window with \`fanfold\` and that path.`));
  return status;
}

function budgetOf({ maxTokens, maxUsd }: LimitOptions): Budget {
  return { max_tokens: maxTokens, max_usd: maxUsd };
}

/** JSON where the text is JSON, so that a script can be given a list. `1.10` and `007` stay as typed. */
function scriptArg(text: string): Json {
  const value = parseJson(text);
  return value === undefined || (typeof value === 'number' && String(value) !== text) ? text : value;
}
