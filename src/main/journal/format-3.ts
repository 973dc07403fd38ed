// From format 2 to format 3. A task's event now holds its whole spec, a finish names its result, and staleness is
// derived from hashes. The last two depend on the run's state at that moment, so each run is replayed as it is rewritten.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Json, JsonObject } from '../../shared/json.ts';
import type { Plan, Task } from '../../shared/plan/plan.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { latestAttemptId } from '../../shared/run/model/attempt-id.ts';
import type { Landed, RunEvent, RunFact } from '../../shared/run/model/events.ts';
import { findTask, tasksOf } from '../../shared/run/model/graph.ts';
import { reduce } from '../../shared/run/model/reducer.ts';
import {
  attemptsInFlight,
  changeOf,
  resultFromWork,
  resultOfCandidate,
  startOf,
  unsavedAttempts,
} from '../../shared/run/model/select.ts';
import type { RunInfo, ScriptCall, TaskSpec } from '../../shared/run/model/spec.ts';
import { inputsHash } from '../../shared/run/model/stale.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { isApproval } from '../../shared/run/model/task.ts';
import type { ProcessIdentity } from '../process/identity.ts';
import { isAlive } from '../process/identity.ts';
import type { Db } from './journal.ts';

type OldTask = Pick<TaskSpec, 'id' | 'isolation' | 'required'> & {
  agent?: string;
  phase?: string;
  dependsOn: string[];
  call?: Pick<ScriptCall, 'hash' | 'branch' | 'occurrence'>;
};
type OldSource =
  { kind: 'plan'; file?: string; plan: Plan } | { kind: 'script'; file?: string; args: JsonObject; hash: string };
type Lapsed = { lapsed?: true };
/** `commits` are the results that it brought in full, and `removed` those that it took back. */
type OldApply = Pick<Landed, 'applyId' | 'taskIds' | 'files' | 'branch'> & {
  type: 'run.applied';
  commits: string[];
  removed?: string[];
};

type Changed =
  | { type: 'run.created'; info: Omit<RunInfo, 'source'> & { source: OldSource } }
  | { type: 'run.stopping' }
  | OldApply
  | { type: 'agent.held'; agent: string; until: number; reason: string }
  | { type: 'tasks.added'; tasks: OldTask[] }
  | { type: 'task.started'; taskId: string }
  | { type: 'task.expanded'; taskId: string; items: Json[] }
  | { type: 'task.skipped'; taskId: string; reason: string }
  | { type: 'task.blocked'; taskId: string; question: string }
  | { type: 'task.undecided'; taskId: string }
  | { type: 'task.finished'; taskId: string; value?: Json }
  | (Extract<RunFact, { type: 'leaf.reused' }> & Lapsed)
  | (Extract<RunFact, { type: 'attempt.reserved' }> & { slot: number })
  | (Extract<RunFact, { type: 'task.revised' | 'task.chosen' }> & { stale: string[] });
type OldFact = Changed | Exclude<RunFact, { type: Changed['type'] }>;

export function toFormat3(db: Db): void {
  refuseLiveOwners(db);
  // Without `owner_started`, an earlier Fanfold that still has the journal open can start no run in it.
  db.exec(`
    ALTER TABLE runs DROP COLUMN owner_started;
    DELETE FROM commands;
    ALTER TABLE commands ADD COLUMN receipt TEXT;
    DROP TABLE slots;
    CREATE TABLE slots (
      number INTEGER PRIMARY KEY,
      run_id TEXT NOT NULL,
      attempt TEXT UNIQUE,
      launched_from TEXT
    ) STRICT;
  `);
  for (const runId of db.prepare<[], string>('SELECT id FROM runs').pluck().all()) {
    try {
      db.transaction(rewriteRun)(db, runId);
      rewriteReusable(join(dirname(db.name), 'runs', runId, 'reusable'));
    } catch (error) {
      // A run with a garbled event could not be read before either. It must not keep the others from opening.
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
}

/** It would go on writing events of its own format. */
function refuseLiveOwners(db: Db): void {
  const owners = db.prepare<[], ProcessIdentity & { id: string }>(
    'SELECT id, owner_pid AS pid, owner_started AS started FROM runs WHERE owner_pid IS NOT NULL',
  );
  const live = owners.all().find(isAlive);
  if (!live) return;
  throw new FanfoldError('journal', {
    message: `An earlier Fanfold is still running run ${live.id}, in process ${live.pid}, so its journal cannot be brought up to date.`,
    next: 'Wait for that run, or end that process, and try again. The run can then be resumed.',
  });
}

function rewriteRun(db: Db, runId: string): void {
  const rows = db.prepare<[string], { number: number; body: string }>(
    'SELECT number, body FROM events WHERE run_id = ? ORDER BY number',
  );
  const update = db.prepare('UPDATE events SET type = ?, body = ? WHERE number = ?');
  const slots = new Map<string, number>();
  const unfolded: RunEvent[] = [];
  let folded: Run | undefined;
  const now = (): Run => (folded = reduce(folded, unfolded.splice(0)));
  let planned: Task[] | undefined;

  for (const { number, body } of rows.all(runId)) {
    const { at, ...old }: OldFact & { at: number } = JSON.parse(body);
    if (old.type === 'run.created' && old.info.source.kind === 'plan') planned = old.info.source.plan.tasks;
    if (old.type === 'attempt.reserved') slots.set(old.leafId, old.slot);
    const event = { ...convert(old, now, planned), at };
    unfolded.push(event);
    update.run(event.type, JSON.stringify(event), number);
  }

  // Their clones may hold the only copy of their work.
  const keep = db.prepare('INSERT OR IGNORE INTO slots VALUES (?, ?, ?, ?)');
  for (const { leaf, attempt } of [...attemptsInFlight(now()), ...unsavedAttempts(now())]) {
    const from = attempt.launchedAt ? (attempt.from ?? '') : null;
    keep.run(slots.get(leaf.id), runId, latestAttemptId(now(), leaf), from);
  }
}

function convert(old: OldFact, now: () => Run, planned: Task[] | undefined): RunFact {
  const inputs = (taskId: string): string => inputsHash(now(), findTask(now(), taskId));
  switch (old.type) {
    case 'run.created': {
      const { source } = old.info;
      if (source.kind === 'script') {
        const { args, ...script } = source;
        return { ...old, info: { ...old.info, source: script, args, contextLimit: 0 } };
      }
      const { plan, ...file } = source;
      return { ...old, info: { ...old.info, source: file, args: plan.args, contextLimit: plan.context_limit } };
    }
    case 'run.stopping':
      return { ...old, outcome: 'interrupted' };
    case 'run.applied':
      return landedOf(old, now());
    case 'agent.held':
      return { code: 'rate_limit', ...old };
    case 'tasks.added':
      return { ...old, tasks: planned ?? old.tasks.map(specOfCall) };
    case 'task.started':
    case 'task.expanded':
      return { ...old, inputs: inputs(old.taskId) };
    case 'task.skipped':
      return { ...old, type: 'task.omitted', inputs: inputs(old.taskId) };
    case 'task.blocked': {
      const kind = isApproval(findTask(now(), old.taskId)) ? 'approval' : 'answer';
      return { type: 'task.waiting', taskId: old.taskId, waitingFor: { kind, question: old.question } };
    }
    case 'task.undecided':
      return { type: 'task.waiting', taskId: old.taskId, waitingFor: { kind: 'choice' } };
    case 'task.finished': {
      const { value, ...fact } = old;
      return { ...fact, result: resultFromWork(now(), findTask(now(), old.taskId), value) };
    }
    case 'task.revised':
    case 'task.chosen': {
      const { stale: _, ...fact } = old;
      const task = findTask(now(), old.taskId);
      if (fact.type === 'task.revised' || task.stage !== 'done') return fact;
      return { ...fact, result: resultOfCandidate(now(), task, fact.choice.candidate) };
    }
    case 'task.ended': {
      if (old.problem.code !== 'budget' || !old.problem.next?.includes('fanfold resume')) return old;
      const limit = old.problem.next.includes('--max-usd') ? 'usd' : 'tokens';
      return { ...old, problem: { ...old.problem, remedy: { kind: 'raise_budget', runId: now().info.id, limit } } };
    }
    case 'leaf.reused':
      return withoutLapsed(old);
    case 'attempt.reserved': {
      const { slot: _, ...fact } = old;
      return fact;
    }
    default:
      return old;
  }
}

/** Format 2 told what each apply added. Now it tells all that the working tree has after it. */
function landedOf({ commits, removed = [], ...old }: OldApply, run: Run): RunFact {
  const tasks = tasksOf(run, old.taskIds);
  const base = run.bases.get(tasks.map((task) => startOf(run, task)?.project).find(Boolean) ?? run.info.project) ?? '';
  const before = old.branch
    ? undefined
    : run.applies.findLast((each) => !each.undone && !each.branch && each.base === base);
  const results = new Map(
    before?.results.filter(({ commit }) => !removed.includes(commit)).map((each) => [each.taskId, each]),
  );
  for (const [at, task] of tasks.entries()) {
    const commit = commits[at] ?? changeOf(run, task)?.commit ?? base;
    if (commits.length > 0) results.set(task.id, { taskId: task.id, commit });
    else if (results.get(task.id)?.commit !== commit) results.set(task.id, { taskId: task.id, commit, isPart: true });
  }
  return { ...old, count: old.files.length, base, results: [...results.values()] };
}

/** Format 2 kept no prompt of a script's call. The script gives it again when it is replayed. */
function specOfCall({ id, agent = '', phase, dependsOn, isolation, required, call }: OldTask): TaskSpec {
  const common = { id, agent, depends_on: dependsOn, isolation, required };
  return { ...common, kind: 'agent', prompt: '', literal: true, call: call && { ...call, label: id, phase } };
}

function withoutLapsed<Leaf extends Lapsed>({
  lapsed,
  ...leaf
}: Leaf): Omit<Leaf, 'lapsed'> & { taskFailedChecks?: true } {
  return { ...leaf, taskFailedChecks: lapsed };
}

/** Under a new name, so that the old file is still there if the migration is cut short. */
function rewriteReusable(folder: string): void {
  if (!existsSync(join(folder, 'leaves.json'))) return;
  const { offers, guidance }: { offers: Lapsed[]; guidance: Json } = JSON.parse(
    readFileSync(join(folder, 'leaves.json'), 'utf8'),
  );
  writeFileAtomic.sync(
    join(folder, 'index.json'),
    JSON.stringify({ leaves: offers.map(withoutLapsed), steering: guidance }),
  );
}
