import { setTimeout as sleep } from 'node:timers/promises';
import { FanfoldError, fromProblem } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { leavesOf } from '../../../shared/run/model/select.ts';
import type { Leaf, Run } from '../../../shared/run/model/state.ts';
import { isGroup } from '../../../shared/run/model/task.ts';
import { missingCandidate } from '../../../shared/run/rules/contest.ts';
import type { TranscriptRecord } from '../../../shared/transcript.ts';
import type { Engine } from '../../storage/engine.ts';
import { readRun, watchRun } from '../read-run.ts';
import { transcriptPages } from './transcript.ts';

const POLL_MS = 50;

/** The transcripts of a task's leaves in order, page by page; with `follow`, until the task has ended. */
export async function* taskTranscript(
  engine: Engine,
  runId: string,
  taskId: string,
  { follow = false, raw = false, candidate }: { follow?: boolean; raw?: boolean; candidate?: number },
): AsyncGenerator<{ leaf: Leaf; records: TranscriptRecord[] }> {
  let run: Run = await readRun(engine, runId);
  const asked = findTask(run, taskId);
  // A task that is waited for has no candidates yet.
  const isAwaited = follow && asked.leafIds.length === 0;
  const missing = candidate === undefined || isAwaited ? undefined : missingCandidate(asked, candidate);
  if (missing) throw fromProblem(missing);
  if (isGroup(asked)) {
    const message = `${taskId} has a transcript for each item.`;
    throw new FanfoldError('bad_input', { message, next: `Name one, such as "${taskId}[0]".` });
  }
  let live = follow;
  const done = new AbortController();
  const watching = (async () => {
    if (follow) for await (run of watchRun(engine, runId, done.signal));
  })().finally(() => {
    live = false;
  });
  // Awaited at the end; until then its failure only ends the following.
  watching.catch(() => undefined);

  const offsets = new Map<string, number>();
  try {
    for (;;) {
      // Decided before reading, so that the last read comes after the task's last write.
      const task = findTask(run, taskId);
      const more = live && (task.stage === 'pending' || task.stage === 'started');
      for (const leaf of inReadingOrder(leavesOf(run, task), candidate)) {
        for await (const { records, end } of transcriptPages(engine, runId, leaf.id, raw, offsets.get(leaf.id))) {
          offsets.set(leaf.id, end);
          yield { leaf, records };
        }
      }
      if (!more) return;
      await sleep(POLL_MS);
    }
  } finally {
    done.abort();
    await watching;
  }
}

/** One candidate after another, and then the judge. */
function inReadingOrder(leaves: Leaf[], only: number | undefined): Leaf[] {
  const place = ({ candidate }: Leaf): number => candidate ?? Number.MAX_SAFE_INTEGER;
  return leaves.filter(({ candidate }) => (only ?? candidate) === candidate).toSorted((a, b) => place(a) - place(b));
}
