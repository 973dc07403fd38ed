import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../../shared/run/state.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { Engine } from './engine.ts';
import { findTask, readRun, watchRun } from './read-run.ts';
import { readTranscript } from './transcript.ts';

const POLL_MS = 50;

/** The transcripts of a task's leaves in order, page by page; with `follow`, until the task has ended. */
export async function* taskTranscript(
  engine: Engine,
  runId: string,
  taskId: string,
  { follow = false, raw = false }: { follow?: boolean; raw?: boolean },
): AsyncGenerator<TranscriptRecord[]> {
  let run: Run = await readRun(engine, runId);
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
      const { stage, leafIds } = findTask(run, taskId);
      const more = live && (stage === 'pending' || stage === 'started');
      for (const leafId of leafIds) {
        for (let after = offsets.get(leafId) ?? 0; ; ) {
          const { records, end } = await readTranscript(engine, runId, leafId, { after }, { raw });
          if (end === after) break;
          after = end;
          offsets.set(leafId, end);
          yield records;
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
