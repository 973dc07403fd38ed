// Panes ask for pages when they are ready for them, so nothing queues up behind a slow window. They ask in
// step, so that one request and one paint serve them all.

import type { TranscriptPage } from '../../../shared/transcript.ts';
import { type Args, MOST_READS } from '../../../shared/window/ipc.ts';
import { request } from '../../state/bridge.ts';

export type Read = Args<'run.transcripts'>['reads'][number];

let batch: { runId: string; reads: Read[]; pages: Promise<TranscriptPage[]> } | undefined;

export async function readPage(runId: string, read: Read): Promise<TranscriptPage> {
  if (batch?.runId !== runId || batch.reads.length === MOST_READS) {
    const reads: Read[] = [];
    const send = async (): Promise<TranscriptPage[]> => {
      if (batch?.reads === reads) batch = undefined;
      return JSON.parse(await request('run.transcripts', { runId, reads }));
    };
    batch = { runId, reads, pages: Promise.resolve().then(send) };
  }
  const index = batch.reads.push(read) - 1;
  return (await batch.pages)[index] as TranscriptPage;
}

const timers = new Map<number, Promise<void>>();

/** Resolves within `ms`, at the same moment for all who wait for that long. */
export function sleepInStep(ms: number): Promise<void> {
  const timer =
    timers.get(ms) ?? new Promise<void>((done) => window.setTimeout(done, ms)).then(() => void timers.delete(ms));
  timers.set(ms, timer);
  return timer;
}
