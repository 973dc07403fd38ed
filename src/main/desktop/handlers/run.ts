import { clipboard } from 'electron';
import type { TranscriptPage } from '../../../shared/transcript.ts';
import { approveRun } from '../../owner/approve-run.ts';
import { chooseCandidate } from '../../owner/choose-candidate.ts';
import { resumeRun } from '../../owner/resume-run.ts';
import { reviseRun } from '../../owner/revise-run.ts';
import { startPlanRun } from '../../owner/start-run.ts';
import { raiseBudget, retryInLiveRun } from '../../owner/steer-run.ts';
import { stopRun } from '../../owner/stop-run.ts';
import { projectFile } from '../../project/repository/project-paths.ts';
import { countChangedFiles } from '../../reading/live-changes.ts';
import { awaitUpdate } from '../../reading/read-run.ts';
import { readTranscript } from '../../reading/transcript/transcript.ts';
import { searchTranscripts } from '../../reading/transcript/transcript-search.ts';
import { transcriptText } from '../../reading/transcript/transcript-text.ts';
import { nextTranscriptWrite } from '../../reading/transcript/transcript-writer.ts';
import { checkRun } from './confine.ts';
import type { Handlers } from './desktop.ts';

/** How long a request for an update may outlive the view that made it. */
const UPDATE_PATIENCE_MS = 2000;
/** How long panes that have read everything wait for more. Another process's writes wake nobody, so it is short. */
const OUTPUT_PATIENCE_MS = 25;

let searching = new AbortController();

export const runHandlers: Handlers<'run'> = {
  'run.list': async (filter, { history, project }) => history.list(project.top, filter),

  async 'run.start'({ file, reuse: runId }, desktop) {
    if (runId !== undefined) await checkRun(desktop, runId);
    const reuse = runId === undefined ? undefined : { runId };
    const plan = { folder: desktop.project.folder, file: await projectFile(desktop.project, file), reuse };
    return { runId: await desktop.liveRuns.add(startPlanRun(desktop.engine, plan)) };
  },

  async 'run.update'({ runId, ...known }, desktop) {
    return awaitUpdate(desktop.engine, runId, known, AbortSignal.timeout(UPDATE_PATIENCE_MS));
  },

  async 'run.stop'({ runId, taskId }, desktop) {
    await stopRun(desktop.engine, runId, taskId);
  },

  async 'run.retry'({ runId, taskId }, desktop) {
    if (await retryInLiveRun(desktop.engine, runId, taskId)) return;
    await desktop.liveRuns.add(resumeRun(desktop.engine, runId, { retry: taskId }));
  },

  async 'run.revise'({ runId, ...revision }, desktop) {
    await desktop.liveRuns.addIfOwned(await reviseRun(desktop.engine, runId, revision));
  },

  async 'run.approve'({ runId, ...answer }, desktop) {
    await desktop.liveRuns.addIfOwned(await approveRun(desktop.engine, runId, answer));
  },

  async 'run.choose'({ runId, ...choice }, desktop) {
    await desktop.liveRuns.addIfOwned(await chooseCandidate(desktop.engine, runId, choice));
  },

  async 'run.resume'({ runId, budget }, desktop) {
    await desktop.liveRuns.add(resumeRun(desktop.engine, runId, { budget }));
  },

  async 'run.raise'({ runId, budget }, desktop) {
    await raiseBudget(desktop.engine, runId, budget);
  },

  async 'run.changedFiles'({ runId, leafId }, desktop) {
    return { count: await countChangedFiles(desktop.engine, await desktop.history.read(runId), leafId) };
  },

  async 'run.transcripts'({ runId, reads }, desktop) {
    const read = (): Promise<TranscriptPage[]> =>
      Promise.all(
        reads.map(({ leafId, cursor, raw }) => readTranscript(desktop.engine, runId, leafId, cursor, { raw })),
      );
    const pages = await read();
    const isFollowing = reads.every(({ cursor }) => cursor !== 'tail' && 'after' in cursor);
    if (!isFollowing || pages.some(({ start, end }) => end > start)) return JSON.stringify(pages);
    await nextTranscriptWrite(OUTPUT_PATIENCE_MS);
    return JSON.stringify(await read());
  },

  async 'run.search'(search, desktop) {
    searching.abort();
    searching = new AbortController();
    const signal = AbortSignal.any([searching.signal, desktop.pageSignal]);
    await checkRun(desktop, search.runId);
    return searchTranscripts(desktop.engine, search, signal);
  },

  // The page itself has no permission to touch the clipboard.
  async 'run.copy'({ runId, leafIds, raw }, desktop) {
    const { text, isWhole } = await transcriptText(desktop.engine, runId, leafIds, raw);
    await clipboard.writeText(text);
    return { isWhole };
  },
};
