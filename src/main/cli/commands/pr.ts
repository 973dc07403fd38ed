import { FanfoldError, fromProblem, refused } from '../../../shared/problem.ts';
import type { Exposure, Published } from '../../../shared/pull.ts';
import { DEFAULT_ROUNDS } from '../../../shared/pull.ts';
import { pullReportOf } from '../../../shared/run/views/pull.ts';
import { STOP_SIGNALS } from '../../client/stop-signals.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { NOT_PUSHED } from '../../pull/commits.ts';
import type { Named } from '../../pull/destination.ts';
import { tendDetached } from '../../pull/detach.ts';
import { findHolder, isPushed, readHolder } from '../../pull/holder.ts';
import { look } from '../../pull/look.ts';
import { publish } from '../../pull/publish.ts';
import type { Tended } from '../../pull/tend.ts';
import { tend } from '../../pull/tend.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { readRun } from '../../reading/read-run.ts';
import { isWatched } from '../../reading/watch-lock.ts';
import type { Engine } from '../../storage/engine.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import { exposureLines, publishedLines, pullLines } from '../output/pull-text.ts';
import { cautionsJson, testedJson } from '../output/selection-text.ts';
import { note, noteProblem, print, printJson, style, warn } from '../output/terminal.ts';
import { askYesOrNo, isPersonThere } from './ask-person.ts';
import { resolveResult } from './find-run.ts';
import type { LimitOptions } from './limits.ts';
import { budgetOf } from './limits.ts';
import { listen } from './listen.ts';
import { stayWith } from './run-to-end.ts';

interface Options extends LimitOptions, Named {
  draft?: boolean;
  yes?: boolean;
  force?: boolean;
  check?: boolean;
  include?: string[];
  show?: boolean;
  fix?: boolean;
  watch?: boolean;
  rounds?: number;
  detach?: boolean;
}

export async function pr(name: string, options: Options): Promise<number> {
  const { fix, watch, detach, rounds, maxTokens, maxUsd } = options;
  if (!fix && !watch && [detach, rounds, maxTokens, maxUsd].some((value) => value !== undefined))
    throw new FanfoldError('bad_input', {
      message: '--detach, --rounds and the limits are for --fix and --watch.',
      next: 'Add one of those.',
    });
  using engine = await openEngine();
  const runId = await resolveResult(engine, name, options);
  if (options.show) {
    await checkMayAsk(engine, 'publish');
    await look(engine, runId);
    printPull(engine, { holder: await readHolder(engine, runId), rounds: [], commits: [] }, options);
    return EXIT.ok;
  }
  if (!fix && !watch) return await open(engine, runId, options);
  if (watch && (await needsPush(engine, runId, options))) {
    const published = await publishAsking(engine, runId, options);
    note(harmless(publishedLines(runId, published).join('\n')));
  }
  return await keepTending(engine, runId, options);
}

/** Without the run's own work, a watch would report another commit as green. It pushes a round of fixes by itself. */
async function needsPush(engine: Engine, runId: string, { branch, base }: Named): Promise<boolean> {
  const run = await readRun(engine, runId);
  const holder = await findHolder(engine, run);
  if (holder?.pull.number === undefined || (branch ?? base) !== undefined) return true;
  return !run.info.round && !isPushed(holder, run);
}

async function publishAsking(engine: Engine, runId: string, options: Options): Promise<Published> {
  const { branch, base, draft, force, check, include, yes } = options;
  using listening = listen();
  for (let allowed: Exposure | 'all' | undefined = yes ? 'all' : undefined; ; ) {
    const how = { ...listening, branch, base, draft, force, check, include, allowed, onRecovery: warn };
    const published = await publish(engine, runId, how);
    if (published.outcome !== 'asks') return published;
    const lines = exposureLines(published, 'would').join('\n');
    if (!isPersonThere(options)) throw fromProblem(refused(`${NOT_PUSHED}. ${lines}`, 'Add --yes to push that too.'));
    note(harmless(lines));
    if (!(await askYesOrNo('Push that too? y or n: '))) throw fromProblem(refused(`${NOT_PUSHED}.`));
    allowed = published.exposure;
  }
}

async function open(engine: Engine, runId: string, options: Options): Promise<number> {
  const published = await publishAsking(engine, runId, options);
  const { url = null, number = null, branch, base, commits, exposure, tested, cautions } = published;
  const more = {
    base,
    unpushed: exposure.commits,
    uncommitted: exposure.files,
    ...cautionsJson(cautions),
    verify: testedJson(tested),
  };
  if (options.json) printJson({ run_id: runId, url, number, branch, commits, ...more });
  else print(harmless(publishedLines(runId, published).join('\n')));
  return EXIT.ok;
}

async function keepTending(engine: Engine, runId: string, options: Options): Promise<number> {
  const how = {
    isWatching: options.watch === true,
    rounds: options.rounds ?? DEFAULT_ROUNDS,
    budget: budgetOf(options),
  };
  if (options.detach) {
    printPull(engine, { holder: await tendDetached(engine, runId, how), rounds: [], commits: [] }, options);
    return EXIT.ok;
  }
  using listening = listen();
  const stop = new AbortController();
  const onSignal = (): void => stop.abort();
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  using _signals = { [Symbol.dispose]: () => STOP_SIGNALS.map((signal) => process.off(signal, onSignal)) };
  const tended = await tend(engine, runId, {
    ...listening,
    ...how,
    signal: stop.signal,
    attend: (receipt) => stayWith(engine, options, receipt),
    onNews: (line) => note(harmless(line)),
  });
  printPull(engine, tended, options);
  const { problem } = tended;
  if (!problem) return EXIT.ok;
  noteProblem(problem);
  return stop.signal.aborted ? EXIT.interrupted : problem.code === 'blocked' ? EXIT.waiting : EXIT.failed;
}

function printPull({ home }: Engine, { holder, rounds, commits, problem }: Tended, { json }: Options): void {
  const run_id = holder.info.id;
  const watched = isWatched(home, run_id);
  if (json)
    printJson({ run_id, ...pullReportOf(holder.pull), commits, rounds, watched, ...(problem && { error: problem }) });
  else {
    const lines = pullLines(
      { ...holder.pull, problem: problem ? undefined : holder.pull.problem },
      style(process.stdout),
    );
    print(...lines, ...(watched ? ['', `It is being watched. \`fanfold stop ${run_id}\` ends that.`] : []));
  }
}
