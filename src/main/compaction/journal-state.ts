// What the journal knows of a project's runs. Loaded only if there is a journal.

import { plural } from '../../shared/format.ts';
import { countedTasks } from '../../shared/run/model/graph.ts';
import { abandoned, reduce } from '../../shared/run/model/reducer.ts';
import { goalOf, spendOf, taskStatus } from '../../shared/run/model/select.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { agentNameOf, whyOmitted } from '../../shared/run/model/task.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import { tokensOf } from '../../shared/spend.ts';
import { selectEvents } from '../journal/events.ts';
import type { Db } from '../journal/journal.ts';
import { selectOwnership } from '../journal/leases.ts';
import { peekJournal, selectLiveliestRunIds } from '../journal/peek.ts';
import { selectRunIds } from '../journal/runs.ts';
import { type Clue, RECENT_MS } from './confidence.ts';
import { amountLeft, LONGEST_ERROR, LONGEST_RUN_GOAL, nameIn, needFacts, type RunFacts, statusWord } from './facts.ts';
import { inline } from './session/fields.ts';

const MOST_RUNS = 8;
const BATCH_CHARACTERS = 2_000_000;

export interface JournalQuery {
  file: string;
  project: string;
  /** The ids, or starts of ids, that the chat used. Such a run is described even if it is old or another project's. */
  named: string[];
  now: number;
}

export function readJournal(query: JournalQuery): { evidence: Clue[]; runs: RunFacts[] } {
  const found = peekJournal(query.file, (db) => {
    const own = selectLiveliestRunIds(db, query.project, MOST_RUNS).map((id) => readRun(db, id));
    const evidence = own.flatMap((run) => evidenceOf(run, query.now) ?? []);
    if (evidence.length === 0 && own.length > 0) {
      evidence.push({ confidence: 'low', reason: 'This project has runs, all of which ended over an hour ago.' });
    }
    const shown = new Map(own.filter((run) => evidenceOf(run, query.now)).map((run) => [run.info.id, factsOf(run)]));
    for (const prefix of query.named) {
      const [id, other] = selectRunIds(db, { prefix, limit: 2 });
      if (id && !other && !shown.has(id)) shown.set(id, factsOf(readRun(db, id)));
    }
    return { evidence, runs: [...shown.values()] };
  });
  return found ?? { evidence: [], runs: [] };
}

function readRun(db: Db, id: string): Run {
  let batch = selectEvents(db, id, 0, BATCH_CHARACTERS);
  let run = reduce(undefined, batch.events);
  while (batch.more) {
    batch = selectEvents(db, id, batch.position, BATCH_CHARACTERS);
    run = reduce(run, batch.events);
  }
  return selectOwnership(db, id).owner === 'alive' ? run : abandoned(run);
}

function evidenceOf(run: Run, now: number): Clue | undefined {
  const { status, info } = run;
  const started = status === 'running' ? [...run.tasks.values()].filter(({ stage }) => stage === 'started').length : 0;
  if (started > 0) return { confidence: 'high', reason: `Run ${info.id} has ${plural(started, 'task')} in progress.` };
  if (status === 'running' || status === 'waiting' || status === 'interrupted') {
    return { confidence: 'medium', reason: `Run ${info.id} is unfinished (${status}).` };
  }
  if (now - run.updatedAt >= RECENT_MS) return undefined;
  return { confidence: 'medium', reason: `Run ${info.id} was updated in the last hour (${status}).` };
}

function factsOf(run: Run): RunFacts {
  const spend = spendOf(run);
  return {
    id: run.info.id,
    goal: inline(goalOf(run), LONGEST_RUN_GOAL),
    status: run.status,
    needs: needFacts(needsOf(run)),
    tasks: countedTasks(run).map((task) => {
      const trouble = task.stage === 'failed' ? `${task.problem.code}: ${task.problem.message}` : undefined;
      return {
        id: nameIn(task.id) ?? '?',
        status: statusWord(taskStatus(run, task), isStale(run, task), whyOmitted(task)),
        agent: nameIn(agentNameOf(task)),
        problem: trouble && inline(trouble, LONGEST_ERROR),
      };
    }),
    tokensLeft: amountLeft(run.budget.max_tokens, tokensOf(spend)),
    usdLeft: amountLeft(run.budget.max_usd, spend.usd),
  };
}
