// One run holds a pull request's record. Its follow-ups and rounds of fixes, which are all in its thread, share it.

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fromProblem, refused } from '../../shared/problem.ts';
import type { Pull } from '../../shared/run/model/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { threadOf } from '../../shared/run/rules/follow-ups.ts';
import { isAncestor } from '../git/ancestry.ts';
import type { Store } from '../git/store.ts';
import { selectEvents } from '../journal/events.ts';
import { lockFile } from '../journal/file-lock.ts';
import { selectRunIds } from '../journal/runs.ts';
import { record } from '../landing/apply/settle.ts';
import { readRun } from '../reading/read-run.ts';
import { readThread } from '../reading/thread.ts';
import { runDir } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';

export type Holder = Run & { pull: Pull };

const hasPull = (run: Run): run is Holder => run.pull !== undefined;

export async function findHolder(engine: Engine, run: Run): Promise<Holder | undefined> {
  if (hasPull(run)) return run;
  const holders = (await readThread(engine, run)).filter(hasPull);
  const { round, id } = run.info;
  if (!round) {
    const pushedTo = holders.findLast(({ pull }) => pull.pushes.some(({ runId }) => runId === id));
    // One that `do --pr` started from was open then, and may not have been looked at since.
    return pushedTo ?? holders.findLast(({ pull }) => (pull.seen ? pull.seen.state === 'open' : pull.number));
  }
  const holder = holders.find(({ info, pull }) => info.id === round.holder && pull.branch === round.branch);
  if (holder) return holder;
  const message = `Run ${id} fixed the branch ${round.branch} of run ${round.holder}, which no longer has that branch.`;
  throw fromProblem(refused(message, `Its patch is kept: \`fanfold diff ${id}\`.`));
}

export async function readHolder(engine: Engine, runId: string): Promise<Holder> {
  const holder = await findHolder(engine, await readRun(engine, runId));
  if (holder) return holder;
  throw fromProblem(refused(`Run ${runId} has no pull request.`, `Open one with \`fanfold pr ${runId}\`.`));
}

/** Oldest first. */
export async function readRounds(engine: Engine, holder: Holder): Promise<Run[]> {
  return (await readThread(engine, holder)).filter(
    ({ info: { round } }) => round?.holder === holder.info.id && round.branch === holder.pull.branch,
  );
}

/**
 * The keys that a round on this branch has had, and those of them that are pushed. Each `do --pr` starts a thread of its
 * own on the same pull request, so the rounds of every thread count.
 */
export async function readHandled(
  engine: Engine,
  { info, pull }: Holder,
): Promise<Record<'sent' | 'answered', Set<string>>> {
  const rounds = await engine.journal.read((db) =>
    selectRunIds(db, { project: info.project }).flatMap((id) => {
      const [first] = selectEvents(db, id, 0, 0).events;
      const round = first?.type === 'run.created' ? first.info.round : undefined;
      return round?.branch === pull.branch ? { id, ...round } : [];
    }),
  );
  const answered: string[] = [];
  for (const { id, holder, keys } of rounds) {
    // Gc may have removed it.
    const run = await readRun(engine, holder).catch(() => undefined);
    if (run?.pull?.pushes.some(({ runId }) => runId === id)) answered.push(...keys);
  }
  return { sent: new Set(rounds.flatMap(({ keys }) => keys)), answered: new Set(answered) };
}

export function isPushed({ pull }: Holder, { info }: Run): boolean {
  return pull.pushes.some(({ runId }) => runId === info.id);
}

/** One push, look or start of a round at a time, in the whole thread. */
export async function lockPull({ home }: Engine, run: Run): Promise<Disposable> {
  const folder = runDir(home, threadOf(run));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return lockFile(join(folder, 'pull.lock'));
}

/** Records a push that has arrived, whether just now or before a crash. */
export async function recordPush(
  engine: Engine,
  holderId: string,
  { push, landed }: NonNullable<Pull['pushing']>,
): Promise<void> {
  if (landed) await record(engine, push.runId, [{ type: 'run.applied', ...landed, isPush: true }]);
  await record(engine, holderId, [{ type: 'pull.pushed', push }]);
}

/** Finds out whether a push that was cut short has arrived. The store must have the branch's `tip`. */
export async function settlePush(
  engine: Engine,
  store: Store,
  holder: Holder,
  tip: string | undefined,
): Promise<Holder> {
  const { pushing } = holder.pull;
  if (!pushing || tip === undefined || !(await isAncestor(store, pushing.push.tip, tip))) return holder;
  await recordPush(engine, holder.info.id, pushing);
  return readHolder(engine, holder.info.id);
}
