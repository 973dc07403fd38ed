// `pr --fix` and `pr --watch`. Each round is a run of its own on the pull request's branch, so it is journaled, resumed and
// reviewed as any other. This loop keeps no state: a kill at any point leaves nothing that the next one cannot pick up.

import { addAbortListener } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, plural } from '../../shared/format.ts';
import { promptBudget } from '../../shared/plan/prompts.ts';
import type { Problem } from '../../shared/problem.ts';
import { fromProblem, refused, STOPPED, toProblem } from '../../shared/problem.ts';
import type { Published } from '../../shared/pull.ts';
import { standingOfPull } from '../../shared/run/model/pull.ts';
import { spendOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { stillRunning } from '../../shared/run/rules/resume.ts';
import { summarize } from '../../shared/run/views/summary.ts';
import type { Budget } from '../../shared/spend.ts';
import { mergeBudget, roundUsd, sumSpend, tokensOf } from '../../shared/spend.ts';
import type { SendReceipt } from '../client/send.ts';
import { send, start } from '../client/send.ts';
import { checkMayAsk } from '../client/who-may-ask.ts';
import { ForgeError } from '../forge/api.ts';
import { commitBranch } from '../git/branch.ts';
import { openToLand } from '../landing/apply/apply-run.ts';
import { record } from '../landing/apply/settle.ts';
import type { Listening } from '../landing/apply/tested.ts';
import { watchRun } from '../reading/read-run.ts';
import { holdWatch } from '../reading/watch-lock.ts';
import type { Engine } from '../storage/engine.ts';
import { draftRound, NOT_PUSHED } from './commits.ts';
import type { Holder } from './holder.ts';
import { isPushed, readHolder } from './holder.ts';
import type { Look } from './look.ts';
import { conflictKey, look } from './look.ts';
import { planRound } from './plan-round.ts';
import { publish } from './publish.ts';

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [1000, 30_000];
/** After a push, how long a pull request may go without a check before it is taken to have none. */
const NO_CHECKS_MS = 2 * 60_000;
/** How long a forge may be out of reach before a watch gives up. */
const PATIENCE_MS = 2 * 3600_000;
/** A round that failed in one of these ways was not given its chance, so it goes on where it was. */
const NOT_ITS_FAULT: readonly string[] = ['budget', 'auth', 'rate_limit', 'outage', 'agent_missing'];

export interface TendOptions extends Listening {
  isWatching: boolean;
  /** The most rounds that it starts. */
  rounds: number;
  /** Replaces the limits that it names, which cover the run and all its rounds. */
  budget?: Budget;
  signal: AbortSignal;
  /** Stays with a round until it has no owner. */
  attend(receipt: Pick<SendReceipt, 'runId' | 'owner'>): Promise<unknown>;
  /** It has the pull request to itself now. */
  onBegun?: () => void;
  onNews?: (line: string) => void;
}

export interface Tended {
  holder: Holder;
  /** The runs of the rounds that it started or finished. */
  rounds: string[];
  commits: Published['commits'];
  /** Why it stopped short. */
  problem?: Problem;
}

export async function tend(engine: Engine, runId: string, options: TendOptions): Promise<Tended> {
  await checkMayAsk(engine, 'publish');
  const holderId = (await readHolder(engine, runId)).info.id;
  using watch = await holdWatch(engine.home, holderId);
  const signal = AbortSignal.any([options.signal, watch.signal]);
  const done: Omit<Tended, 'holder'> = { rounds: [], commits: [] };
  await record(engine, holderId, [{ type: 'pull.tended' }]);
  options.onBegun?.();
  try {
    await new Tending(engine, holderId, { ...options, signal }, done).run();
  } catch (error) {
    done.problem = signal.aborted ? STOPPED : toProblem(error);
    if (!signal.aborted) await record(engine, holderId, [{ type: 'pull.tended', problem: done.problem }]);
  }
  return { ...done, holder: await readHolder(engine, holderId) };
}

/** The last round if it is not pushed, and each earlier one that a comment still waits for. */
function unpushedRounds({ holder, rounds, seen }: Look): Run[] {
  const awaited = seen.comments
    .filter(({ state }) => state === 'sent')
    .map(({ id }) => rounds.findLast(({ info }) => info.round?.keys.includes(id)));
  return rounds.filter((round) => !isPushed(holder, round) && (round === rounds.at(-1) || awaited.includes(round)));
}

class Tending {
  readonly #engine: Engine;
  readonly #holderId: string;
  readonly #options: TendOptions;
  readonly #done: Omit<Tended, 'holder'>;
  #started = 0;
  #news = '';

  constructor(engine: Engine, holderId: string, options: TendOptions, done: Omit<Tended, 'holder'>) {
    this.#engine = engine;
    this.#holderId = holderId;
    this.#options = options;
    this.#done = done;
  }

  async run(): Promise<void> {
    const { isWatching, signal, onWarning } = this.#options;
    for (let [pause, lastGood] = [FIRST_PAUSE_MS, Date.now()]; ; ) {
      signal.throwIfAborted();
      let waitMs = pause;
      try {
        const step = await this.#step();
        if (step === 'over') return;
        lastGood = Date.now();
        if (step === 'moved') [pause, waitMs] = [FIRST_PAUSE_MS, 0];
      } catch (error) {
        const mayPass = error instanceof ForgeError ? error.waitMs !== undefined : toProblem(error).code === 'forge';
        if (!isWatching || !mayPass || Date.now() - lastGood > PATIENCE_MS) throw error;
        waitMs = Math.max(pause, (error instanceof ForgeError && error.waitMs) || 0);
        onWarning?.(`${toProblem(error).message} Trying again in ${formatDuration(waitMs)}.`);
      }
      await sleep(waitMs, undefined, { signal });
      pause = Math.min(pause * 1.3, LONGEST_PAUSE_MS);
    }
  }

  async #step(): Promise<'over' | 'moved' | 'waiting'> {
    const { isWatching, rounds, signal, onNews } = this.#options;
    const now = await look(this.#engine, this.#holderId, signal);
    const { state, words } = standingOfPull(now.seen);
    const news = `Pull request #${now.holder.pull.number}: ${words}.`;
    if (news !== this.#news) onNews?.(news);
    this.#news = news;
    if (state === 'merged' || state === 'closed') {
      if (isWatching) return 'over';
      throw fromProblem(
        refused(`Pull request #${now.holder.pull.number} is ${state}.`, 'Only an open one can be fixed.'),
      );
    }
    // It would spend from the same budget as a round, at the same time.
    if (now.holder.status === 'running') {
      if (isWatching) return 'waiting';
      throw fromProblem(stillRunning(this.#holderId));
    }
    let ending: Problem | undefined;
    for (const round of unpushedRounds(now)) {
      const stopped = await this.#finish(round, now);
      if (!stopped) return 'moved';
      // A round that has just failed ends it. An earlier one's failure does not keep new comments waiting.
      if (this.#done.rounds.includes(round.info.id) || state === 'stuck' || round.status === 'waiting')
        ending = stopped;
    }
    if (ending) throw fromProblem(ending);
    if (state === 'work') {
      if (this.#started === 0 || (isWatching && this.#started < rounds)) {
        await this.#start(now, now.base && { ...now.base, keys: [conflictKey(now.seen.head)] });
        return 'moved';
      }
      if (!isWatching) return 'over';
      throw fromProblem(
        refused(
          `After ${plural(rounds, 'round')} it still has ${words}.`,
          `Read them, or allow more rounds: \`fanfold pr ${this.#holderId} --watch\`.`,
        ),
      );
    }
    if (state === 'stuck') {
      const next = `Tell an agent more, with a new review comment or \`fanfold do --pr ${now.holder.pull.number} "PROMPT"\`.`;
      throw fromProblem(refused(`It still has ${words}, and an agent has had its turn at that.`, next));
    }
    const isAwaited = state === 'pending' || (state === 'unchecked' && Date.now() - now.seen.since < NO_CHECKS_MS);
    return isWatching && isAwaited ? 'waiting' : 'over';
  }

  async #start(now: Look, other: Parameters<typeof planRound>[2]): Promise<void> {
    const planned = await planRound(this.#engine, now, other);
    const budget = this.#budgetLeft(now, undefined, planned.asks.length);
    const receipt = await start(this.#engine, { kind: 'round', ...planned, budget }, { isAttached: true });
    this.#started += 1;
    const comments = now.seen.comments.map((each) =>
      each.state === 'open' ? { ...each, state: 'sent' as const } : each,
    );
    await record(this.#engine, this.#holderId, [{ type: 'pull.seen', seen: { ...now.seen, comments } }]);
    await this.#attend(receipt);
  }

  async #attend(receipt: Pick<SendReceipt, 'runId' | 'owner'>): Promise<void> {
    const { signal, attend } = this.#options;
    if (!this.#done.rounds.includes(receipt.runId)) this.#done.rounds.push(receipt.runId);
    if (signal.aborted) receipt.owner?.interrupt();
    using _listener = addAbortListener(signal, () => receipt.owner?.interrupt());
    if (receipt.owner) await attend(receipt);
    // A round that another process owns is only waited for.
    else for await (const _ of watchRun(this.#engine, receipt.runId, signal));
  }

  /** Takes a round that is not pushed one step on, or gives the reason why it cannot be. */
  async #finish(round: Run, now: Look): Promise<Problem | undefined> {
    const [engine, runId] = [this.#engine, round.info.id];
    const { trouble, need } = summarize(round);
    const isOurs = this.#done.rounds.includes(runId);
    if (round.status === 'running') return void (await this.#attend({ runId }));
    if (round.status === 'completed') return this.#push(round, now);
    if (
      !isOurs &&
      (round.status === 'interrupted' || (round.status === 'failed' && NOT_ITS_FAULT.includes(trouble?.code ?? '')))
    ) {
      const budget = this.#budgetLeft(now, round, round.tasks.size);
      return void (await this.#attend(await send(engine, runId, { type: 'resume', budget }, { isAttached: true })));
    }
    const again = `fanfold pr ${this.#holderId} --fix`;
    if (trouble?.code === 'budget') return this.#outOfBudget();
    if (round.status === 'interrupted')
      return { code: 'interrupted', message: `Run ${runId} was interrupted.`, next: `\`${again}\` goes on with it.` };
    const why = need ? `waits for you: ${need.question}` : trouble ? `failed: ${trouble.message}` : 'was stopped.';
    return {
      code: need ? 'blocked' : (trouble?.code ?? 'cancelled'),
      message: `${NOT_PUSHED}. Run ${runId} ${why}`,
      next: `Its work is kept. See \`fanfold status ${runId}\`. Once that run has completed, \`${again}\` pushes it.`,
    };
  }

  async #push(run: Run, now: Look): Promise<Problem | undefined> {
    const [engine, { id: runId, round }] = [this.#engine, run.info];
    const isOurs = this.#done.rounds.includes(runId);
    const { signal, onStart, onOutput, onWarning, onNews } = this.#options;
    try {
      const { commits, branch } = await publish(engine, runId, { signal, onStart, onOutput, onWarning });
      onNews?.(
        commits.length > 0
          ? `Pushed ${plural(commits.length, 'commit')} to ${branch}.`
          : `Run ${runId} changed nothing.`,
      );
      this.#done.commits.push(...commits);
      if (!isOurs) this.#done.rounds.push(runId);
      return undefined;
    } catch (error) {
      const problem = toProblem(error);
      if (problem.code === 'verify') return problem;
      if (problem.code !== 'conflict' || !round || this.#started > this.#options.rounds) throw error;
      using selection = await openToLand(engine, run, {});
      if (!selection) throw error;
      if (selection.conflicts.length > 0) {
        if (run.tasks.has('resolve')) return problem;
        selection[Symbol.dispose]();
        const taskIds = selection.codes.map(({ task }) => task.id);
        return void (await this.#attend(await send(engine, runId, { type: 'resolve', taskIds }, { isAttached: true })));
      }
      // A teammate has changed the same lines meanwhile. The fix is kept, and an agent merges the two.
      const { plan } = await draftRound(engine, selection, now.holder.pull, round);
      const commit = (await commitBranch(selection.store, plan, true)).at(-1) ?? round.head;
      selection[Symbol.dispose]();
      const fresh = await look(engine, this.#holderId, signal);
      return void (await this.#start(fresh, { commit, name: `the fixes of run ${runId}`, keys: round.keys }));
    }
  }

  /** What the limits leave for one round, after the run and its other rounds. */
  #budgetLeft({ holder, rounds }: Look, own: Run | undefined, calls: number): Budget {
    const limits = mergeBudget(holder.budget, this.#options.budget);
    const spent = sumSpend([holder, ...rounds].filter((run) => run !== own).map(spendOf));
    const max_tokens = limits.max_tokens === undefined ? undefined : limits.max_tokens - tokensOf(spent);
    const max_usd = limits.max_usd === undefined ? undefined : roundUsd(limits.max_usd - spent.usd);
    if ((max_tokens ?? 1) <= 0 || (max_usd ?? 1) <= 0) throw fromProblem(this.#outOfBudget());
    return promptBudget({ max_tokens, max_usd }, calls);
  }

  #outOfBudget(): Problem {
    return {
      code: 'budget',
      message: `The budget of run ${this.#holderId}, which its rounds of fixes share, does not cover more.`,
      next: `Raise it to go on: \`fanfold pr ${this.#holderId} --fix --max-tokens N\`, or --max-usd.`,
    };
  }
}
