import { setTimeout as sleep } from 'node:timers/promises';
import { FanfoldError, fromProblem } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { leavesOf } from '../../../shared/run/model/select.ts';
import type { Leaf } from '../../../shared/run/model/state.ts';
import { isGroup } from '../../../shared/run/model/task.ts';
import { missingCandidate } from '../../../shared/run/rules/contest.ts';
import type { TranscriptRecord } from '../../../shared/transcript.ts';
import type { Engine } from '../../storage/engine.ts';
import { readOn, runOf } from '../read-run.ts';
import { transcriptPages } from './transcript.ts';

const POLL_MS = 50;

/** The transcripts of a task's leaves in order, page by page; with `follow`, until the task has ended. */
export async function* taskTranscript(
  engine: Engine,
  runId: string,
  taskId: string,
  { follow = false, raw = false, candidate }: { follow?: boolean; raw?: boolean; candidate?: number },
): AsyncGenerator<{ leaf: Leaf; records: TranscriptRecord[] }> {
  let reading = await readOn(engine, runId);
  const asked = findTask(runOf(reading), taskId);
  // A task that is waited for has no candidates yet.
  const isAwaited = follow && asked.leafIds.length === 0;
  const missing = candidate === undefined || isAwaited ? undefined : missingCandidate(asked, candidate);
  if (missing) throw fromProblem(missing);
  if (isGroup(asked)) {
    const message = `${taskId} has a transcript for each item.`;
    throw new FanfoldError('bad_input', { message, next: `Name one, such as "${taskId}[0]".` });
  }

  const offsets = new Map<string, number>();
  for (;;) {
    // The run is read before the transcripts, so that their last read comes after the task's last write.
    const run = runOf(reading);
    const task = findTask(run, taskId);
    for (const leaf of inReadingOrder(leavesOf(run, task), candidate)) {
      for await (const { records, end } of transcriptPages(engine, runId, leaf.id, raw, offsets.get(leaf.id))) {
        offsets.set(leaf.id, end);
        yield { leaf, records };
      }
    }
    if (!follow || reading.hasNoOwner || (task.stage !== 'pending' && task.stage !== 'started')) return;
    await sleep(POLL_MS);
    reading = await readOn(engine, runId, reading);
  }
}

/** One candidate after another, and then the judge. */
function inReadingOrder(leaves: Leaf[], only: number | undefined): Leaf[] {
  const place = ({ candidate }: Leaf): number => candidate ?? Number.MAX_SAFE_INTEGER;
  return leaves.filter(({ candidate }) => (only ?? candidate) === candidate).toSorted((a, b) => place(a) - place(b));
}
