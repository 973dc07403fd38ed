import { toProblem } from '../../../shared/problem.ts';
import { followRun, listRuns } from '../../engine/read-run.ts';
import { resumeRun } from '../../engine/resume-run.ts';
import { startPlanRun } from '../../engine/start-run.ts';
import { stopRun } from '../../engine/stop-run.ts';
import { readTranscript } from '../../engine/transcript.ts';
import { checkRun, projectFile } from '../confine.ts';
import type { Desktop, Handlers } from '../desktop.ts';

let following = new AbortController();

export const runHandlers: Handlers<'run'> = {
  'run.list': async (_args, { engine, project }) => listRuns(engine, { project: project.top }),

  async 'run.start'({ file }, desktop) {
    const plan = { folder: desktop.project.folder, file: await projectFile(desktop, file) };
    return { runId: await desktop.liveRuns.add(startPlanRun(desktop.engine, plan)) };
  },

  async 'run.follow'({ runId, feed }, desktop) {
    following.abort();
    following = new AbortController();
    const signal = AbortSignal.any([following.signal, desktop.pageSignal]);
    await checkRun(desktop, runId);
    void pushUpdates(desktop, runId, feed, signal);
  },

  async 'run.stop'({ runId, taskId }, desktop) {
    await checkRun(desktop, runId);
    await stopRun(desktop.engine, runId, taskId);
  },

  async 'run.resume'({ runId, budget }, desktop) {
    await checkRun(desktop, runId);
    await desktop.liveRuns.add(resumeRun(desktop.engine, runId, { budget }));
  },

  async 'run.transcript'({ runId, leafId, cursor }, desktop) {
    await checkRun(desktop, runId);
    return readTranscript(desktop.engine, runId, leafId, cursor);
  },
};

async function pushUpdates(desktop: Desktop, runId: string, feed: string, signal: AbortSignal): Promise<void> {
  try {
    for await (const update of followRun(desktop.engine, runId, signal))
      desktop.push('run.updated', { feed, ...update });
  } catch (error) {
    desktop.push('run.updated', { feed, problem: toProblem(error) });
  }
}
