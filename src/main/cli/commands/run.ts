import { resolve } from 'node:path';
import { type Json, parseJson } from '../../../shared/json.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Reuse, Start } from '../../client/requests.ts';
import { start } from '../../client/send.ts';
import { createDemo } from '../../project/starters/demo.ts';
import { type Engine, openEngine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, note } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
import { budgetOf, type LimitOptions } from './limits.ts';
import { consentTo, withConsent } from './pool-consent.ts';
import { follow } from './run-to-end.ts';

const SCRIPT_FILE = /\.m?[jt]s$/i;
const OTHER_CODE = /\.(py|ipynb|rb|sh|bash|zsh|fish|ps1|bat|cmd|pl|php|lua|go|rs|java|kt|swift|c[jt]s|[jt]sx)$/i;

interface RunOptions extends LimitOptions {
  arg?: Record<string, string>;
  concurrency?: number;
  on?: string;
  maxTasks: number;
  reuse?: string;
  rebase?: boolean;
  detach?: boolean;
  approve?: string[];
}

export async function run(file: string, options: RunOptions): Promise<number> {
  const { repo: folder = '.', arg: args = {}, concurrency, maxTasks, approve } = options;
  if (OTHER_CODE.test(file)) {
    throw new FanfoldError('bad_input', {
      message: `${file} cannot be run: scripts are TypeScript or JavaScript (.ts, .mts, .js, .mjs), and plans YAML or JSON.`,
      next: 'From another language, call `fanfold do --json`, or write a plan as JSON and run that.',
    });
  }
  if (approve && SCRIPT_FILE.test(file))
    throw new FanfoldError('bad_input', { message: 'A script has no approvals.', next: 'Leave out --approve.' });
  using engine = await openEngine();
  const common = {
    folder: resolve(folder),
    file: resolve(file),
    budget: budgetOf(options),
    concurrency,
    runs_on: options.on,
    reuse: await reuseOf(engine, options),
  };
  const scriptArgs = Object.fromEntries(Object.entries(args).map(([key, text]) => [key, scriptArg(text)]));
  const request: Start = SCRIPT_FILE.test(file)
    ? { kind: 'script', ...common, args: scriptArgs }
    : { kind: 'plan', ...common, args, maxTasks, approve };
  await consentTo(engine, options.on, folder);
  const receipt = await withConsent(engine, options, () => start(engine, request, { isAttached: !options.detach }));
  return await follow(engine, options, receipt);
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

export async function demo(options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  const { folder, file } = await createDemo(engine);
  note('This demo is scripted: no model is called and nothing is spent. The clones, patches and apply are real.\n');
  const receipt = await start(engine, { kind: 'plan', folder, file }, { isAttached: true });
  const status = await follow(engine, options, receipt);
  note(harmless(`\nThe scratch repository is ${folder}\nOpen it in the window with \`fanfold\` and that path.`));
  return status;
}

/** JSON where the text is JSON, so that a script can be given a list. `1.10` and `007` stay as typed. */
function scriptArg(text: string): Json {
  const value = parseJson(text);
  return value === undefined || (typeof value === 'number' && String(value) !== text) ? text : value;
}
