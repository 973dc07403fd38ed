// One attempt at a worker, from its order to its result. It ends at any signal, and always sends back what there is.

import type { Agent } from '../../shared/agents/agent.ts';
import { FanfoldError, fromProblem, messageOf, toProblem } from '../../shared/problem.ts';
import type { Spend } from '../../shared/spend.ts';
import { type Budget, NO_SPEND, tokensOf } from '../../shared/spend.ts';
import { listNames } from '../../shared/text.ts';
import { variablesInCopies } from '../executor/copied-secrets.ts';
import type { AttemptEnd, AttemptSpec, ClonePlace } from '../executor/executor.ts';
import { listCopies } from '../git/copy.ts';
import { layoutOf } from '../git/layout.ts';
import { writeSourceNotes } from '../git/source-notes.ts';
import { putSession, readSession } from '../harness/sessions.ts';
import { patiently } from '../pool/patience.ts';
import {
  attemptRefs,
  baseRefs,
  type Dispatch,
  type Order,
  type Progress,
  type Reply,
  readOrder,
  resultRef,
  writeResult,
} from '../pool/protocol.ts';
import { maskedJson, maskerFor, withoutSecretFiles } from '../pool/secrets.ts';
import { findExecutable, taskEnvironment } from '../process/environment.ts';
import { repointer } from '../process/repoint.ts';
import { AttemptLog, type Note } from './attempt-log.ts';
import { asSetup, installsFor } from './installs.ts';
import type { Bench, Repository, Workshop } from './workshop.ts';

/** After that, another worker may have better luck. */
const FETCH_PATIENCE_MS = 10_000;
const OVER_SHARE = new FanfoldError('budget', { message: 'It had spent its share of what was left of the budget.' });

export class HeldAttempt {
  readonly dispatch: Dispatch;
  readonly log: AttemptLog;
  /** Ends its agent or command. What that made is still sent. */
  readonly stopper = new AbortController();
  /** Called when there is something new to report. */
  onNews = (): void => {};
  /** Its result is in the store, and has only to be pushed. */
  isPacked = false;
  readonly #shop: Workshop;
  readonly #worker: string;
  /** Aborts when the worker is to exit. The next to start under its name then sends the result. */
  readonly #exiting: AbortSignal;
  #share: Budget | undefined;
  #waiting: string | undefined;

  constructor(shop: Workshop, worker: string, dispatch: Dispatch, exiting: AbortSignal) {
    this.#shop = shop;
    this.#worker = worker;
    this.dispatch = dispatch;
    this.#exiting = exiting;
    this.#share = dispatch.share;
    this.log = new AttemptLog(shop.engine.home, dispatch.id);
  }

  progress(): Progress {
    return { ...this.log.progress(), share: this.#share, waiting: this.#waiting };
  }

  setShare(share: Budget): void {
    this.#share = share;
    this.#enforceShare();
    this.onNews();
  }

  /** As the owner's meter does, it spares an agent that has given its last reply. */
  #enforceShare(): void {
    const { spend, closing } = this.log.facts.find((fact) => fact.type === 'spend') ?? {};
    const { max_tokens = Infinity, max_usd = Infinity } = this.#share ?? {};
    if (spend && !closing && (tokensOf(spend) > max_tokens || spend.usd > max_usd)) this.stopper.abort(OVER_SHARE);
  }

  async #patiently<T>(work: () => Promise<T>, signal: AbortSignal, mayRefuse = false): Promise<T> {
    for (const tries = patiently(work, signal, { mayRefuse }); ; ) {
      const step = await tries.next();
      if (step.done) return step.value;
      this.#waiting = step.value.message;
      this.onNews();
    }
  }

  async changedFiles(): Promise<string[] | undefined> {
    const { id, runId, repository: name, base } = this.dispatch;
    using bench = await this.#shop.bench(runId);
    return await bench.executor.changedFiles({ id, runId, repository: (await this.#shop.repository(name, base)).id });
  }

  /** `onRun` gets the task's label. `freeSlot` is called once only the push is left to do. */
  async carryOut(onRun: (label: string) => void, freeSlot: () => void): Promise<Reply> {
    const { dispatch, stopper } = this;
    const repository = await this.#shop.repository(dispatch.repository, dispatch.base);
    using bench = await this.#shop.bench(dispatch.runId);
    const { runId, replaces } = dispatch;
    const lost = replaces === undefined ? undefined : { runId, id: replaces };
    const names = [baseRefs(runId), attemptRefs(dispatch), ...(lost ? [attemptRefs(lost)] : [])];
    const began = Date.now();
    const fetch = (): Promise<boolean> =>
      repository.exchange.fetch(names).then(
        () => true,
        (error: unknown) => (Date.now() - began < FETCH_PATIENCE_MS ? Promise.reject(error) : false),
      );
    if (!(await this.#patiently(fetch, stopper.signal).catch(() => false))) return { declined: 'no_exchange' };
    if (lost && (await readOrder(repository.store, lost)).hasResult) return { declined: 'late' };
    const { order, hasResult } = await readOrder(repository.store, dispatch);
    // An owner that lost the answer to its first offer has made a second.
    if (hasResult) return {};
    if (!order) throw new Error('Its exchange lacks the task. Both sides must name the same repository as `exchange`.');

    const { job, place } = order.spec;
    const agent = job.kind === 'agent' ? await this.#shop.agentHere(job.agent, order.bin) : undefined;
    if (job.kind === 'agent' && !agent) return { declined: 'no_agent' };
    onRun(order.spec.label);
    const note: Note = {
      dispatch,
      job: job.kind === 'agent' ? { ...job, prompt: '', images: undefined, attachments: [] } : job,
      copy: place.kind === 'clone' ? place.copy : undefined,
      hasClone: place.kind === 'clone',
      isCaptured: place.kind === 'clone' && !place.discard,
    };
    await this.log.note(note);
    const end = await this.#run(order, agent, repository, bench);
    await this.#pack(note, end, agent, repository, bench);
    freeSlot();
    return await this.#deliver(repository, end.outcome.spend);
  }

  async #run(order: Order, agent: Agent | undefined, repository: Repository, bench: Bench): Promise<AttemptEnd> {
    const { log, stopper } = this;
    let end: AttemptEnd = { outcome: { text: '', spend: NO_SPEND } };
    try {
      for await (const event of bench.executor.run(
        await this.#prepare(order, agent, repository, bench),
        stopper.signal,
      )) {
        if (event.type === 'transcript') await log.addRecords(event.records);
        else if (event.type === 'launching') log.addFact({ ...event, worker: this.#worker });
        else if (event.type === 'ended') end = event;
        else if (event.type === 'answered' || event.type === 'outcome') {
          // The owner hears of an answer only with its files, or a task could be done and its work lost.
          end = { outcome: event.outcome };
          log.addFact({ type: 'spend', spend: event.outcome.spend ?? NO_SPEND, closing: true });
        } else if (event.type !== 'waiting' && event.type !== 'left') log.addFact(event);
        if (event.type === 'spend') this.#enforceShare();
        this.onNews();
      }
    } catch (error) {
      end = { outcome: { ...end.outcome, problem: toProblem(error, 'workspace') } };
    }
    const isOverShare = end.outcome.problem?.code === 'cancelled' && stopper.signal.reason === OVER_SHARE;
    return isOverShare ? { ...end, outcome: { ...end.outcome, problem: toProblem(OVER_SHARE) } } : end;
  }

  /** The order's spec, for this machine. */
  async #prepare(order: Order, agent: Agent | undefined, repository: Repository, bench: Bench): Promise<AttemptSpec> {
    const { spec } = order;
    const { store, id } = repository;
    if (spec.place.kind === 'in_place') throw new Error('A task in place cannot run at a worker.');
    await writeSourceNotes(store, spec.runId, order.notes);
    const place =
      spec.place.kind === 'clone' ? await this.#clonePlace(spec.place, order, repository, bench) : spec.place;
    if (spec.job.kind !== 'agent' || !agent) return { ...spec, place, guarded: [id] };

    this.#use(agent, bench);
    const env = await taskEnvironment(agent.env);
    const unset = order.env.filter((name) => env[name] === undefined);
    if (unset.length > 0)
      this.#warn(
        `The agent "${agent.name}" has ${listNames(unset)} under \`env\`. Values do not travel, and the config of the worker ${this.#worker} sets none.`,
      );
    const { session } = spec.job;
    if (session && order.session)
      await putSession({ agent, id: session.id }, order.session, await maskerFor(bench.secrets));
    // The executor points this machine's path of the repository at the clone.
    const prompt = repointer([[order.top, store.top]])(spec.job.prompt);
    return {
      ...spec,
      job: { ...spec.job, prompt, agent: { ...spec.job.agent, fence: agent.fence } },
      place,
      guarded: [id],
    };
  }

  async #clonePlace(
    place: ClonePlace,
    { installed }: Order,
    repository: Repository,
    bench: Bench,
  ): Promise<ClonePlace> {
    const { store, id } = repository;
    if ((await this.#maskCopies(place.copy, repository, bench)).length > 0)
      this.#warn(
        `The worker ${this.#worker} lacks some of what \`copy\` names. Those files do not travel: it takes its own from ${store.top}.`,
      );
    if (place.setup) return { ...place, repository: id };

    const installs = installsFor(await layoutOf(store, place.from), place.folder, installed);
    const possible: typeof installs = [];
    for (const install of installs) {
      const program = install.argv.find((word) => word !== 'env' && !word.includes('=')) ?? '';
      if (await findExecutable(program)) possible.push(install);
      else
        this.#warn(`The worker ${this.#worker} has no ${program}, so its clones lack the packages of that lock file.`);
    }
    return { ...place, repository: id, setup: asSetup(possible, place.folder) };
  }

  /** Gives a warning for each pattern that names no file here. */
  async #maskCopies(copy: string[], { store }: Repository, { secrets }: Bench): Promise<string[]> {
    const { files, warnings } = await listCopies(store, copy);
    const known = new Set(secrets.map((each) => JSON.stringify(each)));
    secrets.push(...variablesInCopies(store.top, files).filter((each) => !known.has(JSON.stringify(each))));
    return warnings;
  }

  #use(agent: Agent, { agents }: Bench): void {
    agents.splice(0, agents.length, ...agents.filter(({ name }) => name !== agent.name), agent);
  }

  #warn(message: string): void {
    this.log.addFact({ type: 'warning', message });
  }

  /** Writes the result to the store, and only then lets go of the clone. */
  async #pack(
    note: Note,
    first: AttemptEnd,
    agent: Agent | undefined,
    repository: Repository,
    bench: Bench,
  ): Promise<void> {
    const { id, runId } = this.dispatch;
    const masker = await maskerFor(bench.secrets);
    const transcript = await this.log.whole();
    let end = first;
    // A full disk is waited out, since the clone has the only copy of the work.
    await this.#patiently(async () => {
      if (end.unsaved) {
        const { commit, kept, conflicts, isGone, unsaved } = await bench.executor.recover({
          id,
          runId,
          repository: repository.id,
        });
        if (unsaved) throw fromProblem(unsaved);
        end = { outcome: end.outcome, commit, kept, conflicts, isGone };
      }
      const { sessionId } = end.outcome;
      const session = agent && sessionId ? await readSession({ agent, id: sessionId }, masker) : undefined;
      const result = JSON.parse(maskedJson({ facts: this.log.facts, end }, masker));
      const kept = await withoutSecretFiles(repository.store, end.kept, masker);
      await writeResult(
        repository.store,
        this.dispatch,
        { ...result, end: { ...result.end, kept }, session },
        transcript,
      );
      await this.log.note({ ...note, isPacked: true });
    }, this.#exiting);
    this.isPacked = true;
    await bench.executor.release(id);
  }

  async #deliver({ exchange }: Repository, spend?: Spend): Promise<Reply> {
    const ref = resultRef(this.dispatch);
    try {
      await this.#patiently(() => exchange.push([[ref, ref]]), this.#exiting, true);
    } catch (error) {
      if (this.#exiting.aborted) throw error;
      return { refused: { message: messageOf(error), spend } };
    }
    await this.log.remove();
    return {};
  }

  /** For an attempt that an earlier process of this worker left: ends what is left of it, and sends what it made. */
  async recover(note: Note): Promise<Reply> {
    const { id, runId, repository: name, base } = this.dispatch;
    const repository = await this.#shop.repository(name, base);
    using bench = await this.#shop.bench(runId);
    if (!note.isPacked) {
      const { job, hasClone, isCaptured, copy = [] } = note;
      const agent =
        job.kind === 'agent'
          ? ((await this.#shop.agentHere(job.agent, undefined)) ?? { ...job.agent, env: {} })
          : undefined;
      if (agent) this.#use(agent, bench);
      await this.#maskCopies(copy, repository, bench);
      const found = await bench.executor.recover({ id, runId, repository: isCaptured ? repository.id : undefined });
      const { launched, warnings, ...captured } = found;
      for (const message of warnings) this.#warn(message);
      if (launched) {
        const place = hasClone
          ? ({ kind: 'clone', repository: repository.id, folder: '' } as const)
          : ({ kind: 'empty' } as const);
        const workspace = bench.executor.describe(place, launched.slot);
        this.log.addFact({ type: 'launching', workspace, from: launched.from, worker: this.#worker });
      }
      const outcome = await bench.executor.replay(job, this.log.records());
      await this.#pack(
        note,
        { ...captured, outcome: launched ? outcome : { ...outcome, spend: NO_SPEND } },
        agent,
        repository,
        bench,
      );
    }
    await bench.executor.release(id);
    return await this.#deliver(repository);
  }
}
