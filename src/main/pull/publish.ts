// Pushes a run's selection, and opens its pull request or adds to it. Each step is journaled before it is taken, and
// checked against the remote afterwards, so that trying again after any fault repeats nothing.

import { type FanfoldError, fromProblem, refused, toProblem } from '../../shared/problem.ts';
import type { Exposure, Published } from '../../shared/pull.ts';
import type { LandingFact } from '../../shared/run/model/events.ts';
import type { Pull, PullLink } from '../../shared/run/model/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { checkMayAsk } from '../client/who-may-ask.ts';
import { describePull, readPull } from '../forge/common.ts';
import { pageToOpen, repoOfRemote } from '../forge/find-forge.ts';
import type { Forge, ForgePull } from '../forge/forge.ts';
import { commitsBeyond, isAncestor } from '../git/ancestry.ts';
import { commitBranch, copyCommits } from '../git/branch.ts';
import { pushTip } from '../git/remote.ts';
import type { Store } from '../git/store.ts';
import { pin, runRefs } from '../git/store.ts';
import { openToLand } from '../landing/apply/apply-run.ts';
import { landedOn, testBranch } from '../landing/apply/branch-steps.ts';
import { refuseFailed } from '../landing/apply/refusal.ts';
import type { OnRecovery } from '../landing/apply/settle.ts';
import { record } from '../landing/apply/settle.ts';
import type { Listening } from '../landing/apply/tested.ts';
import { testedOf } from '../landing/apply/tested.ts';
import { cautionsOf, readSettledRun } from '../landing/results/selection.ts';
import { crashPoint } from '../process/crash-point.ts';
import { readRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { draftCommits, draftRound, joinTo, landingName, NOT_PUSHED } from './commits.ts';
import { bodyOf, digestOfBody, titleOf } from './description.ts';
import type { Named } from './destination.ts';
import { fetchTips, forgeOf, newLink, notOpen, pushTarget, requireForge } from './destination.ts';
import type { Holder } from './holder.ts';
import { findHolder, isPushed, lockPull, readHolder, recordPush, settlePush } from './holder.ts';

/** How often a push starts over because a teammate's came first. */
const MOST_RACES = 5;

export interface PublishOptions extends Named, Listening {
  draft?: boolean;
  /** Also if it fails `verify`, or leaves out stale tasks. */
  force?: boolean;
  /** Stop before testing and pushing. */
  check?: boolean;
  /** Uncommitted files or folders to commit too, from the top. */
  include?: string[];
  /** What a person has agreed to make public, or `all`. */
  allowed?: Exposure | 'all';
  onRecovery?: OnRecovery;
}

interface Target {
  store: Store;
  link: PullLink;
  /** Absent until the first push begins. */
  holder?: Holder;
  forge?: Forge;
  open?: ForgePull;
}

export async function publish(engine: Engine, runId: string, options: PublishOptions): Promise<Published> {
  await checkMayAsk(engine, 'publish');
  const run = await readRun(engine, runId);
  using _lock = await lockPull(engine, run);
  const target = await findTarget(engine, await readRun(engine, runId), options);
  for (let race = 0; race < MOST_RACES; race += 1) {
    const pushed = await push(engine, runId, target, options);
    if (!pushed) continue;
    if (pushed.outcome !== 'pushed') return pushed;
    return { ...pushed, ...(await openOrUpdate(engine, await readHolder(engine, runId), target, options)) };
  }
  throw fromProblem(refused(`${NOT_PUSHED}: ${target.link.branch} keeps changing on the remote.`, 'Try again.'));
}

/** It asks the forge first, so that one that cannot be reached leaves no branch behind. */
async function findTarget(engine: Engine, run: Run, { branch, base, signal }: PublishOptions): Promise<Target> {
  const store = storeOf(engine, run.info.project);
  const { top } = store;
  const holder = await findHolder(engine, run);
  const { pull } = holder ?? {};
  if (pull?.number !== undefined) {
    const forge = await requireForge(engine, top, pull.baseRemote, signal);
    const open = await readPull(forge, pull.number);
    const isOther = (branch ?? pull.branch) !== pull.branch;
    if (open.state === 'open') {
      if (!isOther && [undefined, open.base, `${pull.baseRemote}/${open.base}`].includes(base))
        return { store, link: { ...pull, base: open.base }, holder, forge, open };
      const message = `Run ${run.info.id} has pull request #${open.number}, from ${pull.branch} into ${open.base}.`;
      throw fromProblem(refused(message, 'Name no branch and no base to add to it, or close it first.'));
    }
    if (holder && pull.seen)
      await record(engine, holder.info.id, [{ type: 'pull.seen', seen: { ...pull.seen, state: open.state } }]);
    // A follow-up that came after it gets one of its own.
    const wasItsOwn = holder && (holder.info.id === run.info.id || isPushed(holder, run));
    if (run.info.round) throw notOpen(open, `The fix is kept: \`fanfold diff ${run.info.id}\`.`);
    if (wasItsOwn && !isOther)
      throw notOpen(open, `For a new one, name a new branch: \`fanfold pr ${run.info.id} --branch NAME\`.`);
  }
  const isKept = pull && pull.number === undefined && (branch ?? pull.branch) === pull.branch;
  const link =
    isKept && base === undefined
      ? pull
      : await newLink(top, run, { branch: isKept ? pull.branch : branch, base }, signal);
  const forge = await forgeOf(engine, top, link.baseRemote, signal);
  const open = await forge?.findPull((await repoOfRemote(top, link.remote)) ?? forge.repo, link.branch);
  return { store, link, holder: isKept ? holder : undefined, forge, open };
}

function isAllowed({ commits, files }: Exposure, allowed: PublishOptions['allowed']): boolean {
  if (allowed === 'all') return true;
  const known = new Set([...(allowed?.commits.map(({ id }) => id) ?? []), ...(allowed?.files ?? [])]);
  return [...commits.map(({ id }) => id), ...files].every((each) => known.has(each));
}

/** Undefined if the remote branch moved meanwhile. */
async function push(
  engine: Engine,
  runId: string,
  target: Target,
  options: PublishOptions,
): Promise<Published | undefined> {
  const { store, link, open } = target;
  const { force, signal } = options;
  const { tip: last, baseTip, known } = await fetchTips(store, link, signal);
  const holder =
    target.holder && (await settlePush(engine, store, await readHolder(engine, target.holder.info.id), last));
  if (!last && (open || holder?.pull.pushes.length)) {
    const next = `Restore it there, or name a new one: \`fanfold pr ${runId} --branch NAME\`.`;
    throw fromProblem(refused(`The branch ${link.branch} has been deleted from the remote.`, next));
  }
  const run = await readSettledRun(engine, runId);
  using selection = await openToLand(engine, run, { refusesStale: !force, onRecovery: options.onRecovery });
  if (!selection) throw nothingToPush(run);
  if (selection.store.top !== store.top)
    throw fromProblem(
      refused(`Run ${runId} changed another repository than its own.`, 'Use `fanfold apply --branch`.'),
    );
  const round = holder && !isPushed(holder, run) ? run.info.round : undefined;
  const { plan, move, uncommitted } = round?.merges
    ? await draftRound(engine, selection, link, round)
    : await draftCommits(engine, selection, link, last, options.include);
  const isThere = last !== undefined && (open || !baseTip || !(await isAncestor(store, last, baseTip)));
  const hasChanges = selection.codes.length > 0;
  // Only a run that has completed may have found nothing to change. Any other would count as pushed before its work is done.
  if (plan.commits.length === 0 && (!isThere || (!hasChanges && run.status !== 'completed')))
    throw nothingToPush(run, hasChanges);

  const exposure = {
    commits: !last && plan.start ? await commitsBeyond(store, plan.start, known) : [],
    files: uncommitted,
  };
  const subjects = plan.commits.map(({ message }) => message.split('\n', 1).join());
  const cautions = await cautionsOf(selection, run);
  const told = {
    remote: link.fork ?? link.remote,
    branch: link.branch,
    base: link.base,
    exposure,
    cautions,
    number: open?.number,
    url: open?.url,
  };
  if (options.check || !isAllowed(exposure, options.allowed)) {
    const commits = subjects.map((subject) => ({ id: '', subject }));
    const tested = await testedOf(run, move.target, move.target);
    return { ...told, outcome: options.check ? 'checked' : 'asks', commits, tested };
  }

  const ids = await commitBranch(store, plan, true);
  let tip = ids.at(-1) ?? last ?? '';
  if (round?.merges && last && last !== round.head) tip = await joinTo(store, last, tip, link.branch);
  const holderId = holder?.info.id ?? runId;
  const pushing: NonNullable<Pull['pushing']> = {
    push: { runId, tip, commits: ids.map((id, at) => ({ id, taskId: plan.commits[at]?.taskId })) },
  };
  const { remote, branch, fork, baseRemote, base } = link;
  const linked: LandingFact[] = holder
    ? []
    : [{ type: 'pull.linked', link: { remote, branch, fork, baseRemote, base } }];
  if (ids.length === 0) {
    // It still counts as this run's turn, so that a round which changed nothing is over.
    if (!holder || !isPushed(holder, run))
      await record(engine, holderId, [...linked, { type: 'pull.pushed', ...pushing }]);
    return { ...told, outcome: 'pushed', commits: [], tested: { passed: null } };
  }
  for (const id of [move.target, tip]) await pin(store, runRefs(runId), id);
  pushing.landed = await landedOn(selection, move, { branch: landingName(link), files: plan.files, uncommitted });
  const tested = await testBranch(engine, selection, move, tip, { ...options, isPublic: true });
  if (!force) refuseFailed(NOT_PUSHED, runId, tested, cautions);
  selection[Symbol.dispose]();

  await copyCommits(store, tip, plan.start);
  await record(engine, holderId, [...linked, { type: 'pull.pushing', ...pushing }]);
  target.holder = await readHolder(engine, holderId);
  if (!(await pushTip(store.top, await pushTarget(store.top, link), { branch, tip, last }, signal))) return undefined;
  crashPoint('pushed', 'remote');
  await recordPush(engine, holderId, pushing);
  return { ...told, outcome: 'pushed', commits: ids.map((id, at) => ({ id, subject: subjects[at] ?? '' })), tested };
}

function nothingToPush({ info }: Run, hasChanges = false): FanfoldError {
  return fromProblem(
    hasChanges
      ? refused('There is nothing to push: HEAD has these changes already.', 'Push your own branch with `git push`.')
      : refused('There is nothing to push: no selected task changed a file.', { kind: 'see_tasks', runId: info.id }),
  );
}

async function openOrUpdate(
  engine: Engine,
  holder: Holder,
  { store, link, forge, open }: Target,
  { draft = false }: PublishOptions,
): Promise<Pick<Published, 'outcome' | 'number' | 'url'>> {
  const holderId = holder.info.id;
  if (!forge) {
    const url = await pageToOpen(store.top, link);
    if (url !== holder.pull.url) await record(engine, holderId, [{ type: 'pull.opened', url }]);
    return { outcome: 'pushed', url };
  }
  const body = await bodyOf(engine, holder, forge.repo);
  const described: LandingFact = { type: 'pull.described', digest: digestOfBody(body) };
  let pull = open;
  try {
    if (!pull) {
      await record(engine, holderId, [described]);
      const from = (await repoOfRemote(store.top, link.remote)) ?? forge.repo;
      const head = from === forge.repo ? link.branch : `${from.split('/', 1)}:${link.branch}`;
      pull = await forge
        .openPull({ title: titleOf(holder), body, base: link.base, head, draft })
        .catch(async (error: unknown) => {
          // It may be open all the same, by a request whose answer was lost.
          const found = await forge.findPull(from, link.branch).catch(() => undefined);
          if (found) return found;
          throw error;
        });
    } else if (holder.pull.bodies.includes(digestOfBody(pull.body)) && digestOfBody(pull.body) !== described.digest) {
      await record(engine, holderId, [described]);
      await describePull(forge, pull.number, body);
    }
  } catch (error) {
    const problem = toProblem(error);
    const undone = open ? 'its description is not updated' : 'no pull request is open';
    throw fromProblem({ ...problem, message: `${link.branch} is pushed, but ${undone}. ${problem.message}` });
  }
  const { number, url } = pull;
  if (number !== holder.pull.number) await record(engine, holderId, [{ type: 'pull.opened', number, url }]);
  return { outcome: open ? 'updated' : 'opened', number, url };
}
