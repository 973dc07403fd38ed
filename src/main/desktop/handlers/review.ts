import type { FileDiff } from '../../../shared/ipc.ts';
import { applyRun } from '../../engine/apply-run.ts';
import { type Diff, diffOf, readSettledRun } from '../../engine/results.ts';
import { checkRun } from '../confine.ts';
import type { Handlers } from '../desktop.ts';

const MOST_BYTES_OF_A_FILE = 4 * 2 ** 20;
const MOST_BYTES_IN_ALL = 64 * 2 ** 20;

export const reviewHandlers: Handlers<'review'> = {
  async 'review.diff'({ runId, taskId }, desktop) {
    await checkRun(desktop, runId);
    const run = await readSettledRun(desktop.engine, runId);
    return byFile(await diffOf(desktop.engine, run, listOf(taskId)));
  },

  async 'review.check'({ runId, taskId }, desktop) {
    await checkRun(desktop, runId);
    return applyRun(desktop.engine, runId, { taskIds: listOf(taskId), check: true });
  },

  async 'review.apply'({ runId, taskId }, desktop) {
    await checkRun(desktop, runId);
    return applyRun(desktop.engine, runId, { taskIds: listOf(taskId) });
  },
};

function listOf(taskId: string | undefined): string[] {
  return taskId === undefined ? [] : [taskId];
}

/** Gives each file its part of the patch. Git lists both in the same order. */
function byFile({ files, patch }: Diff): FileDiff[] {
  const sections = splitPatch(Buffer.from(patch.buffer, patch.byteOffset, patch.length));
  let room = MOST_BYTES_IN_ALL;
  return files.map((file, index) => {
    const section = sections[index];
    if (!section || file.binary || section.length > Math.min(room, MOST_BYTES_OF_A_FILE)) return file;
    room -= section.length;
    return { ...file, patch: section.toString() };
  });
}

function splitPatch(patch: Buffer): Buffer[] {
  const starts: number[] = [];
  let lastHeader: string | undefined;
  for (let at = 0; at < patch.length; at = patch.indexOf('\ndiff --git ', at) + 1 || patch.length) {
    const header = patch.toString('latin1', at, patch.indexOf('\n', at));
    // A file that became a link has two sections under the same header.
    if (header !== lastHeader) starts.push(at);
    lastHeader = header;
  }
  return starts.map((start, index) => patch.subarray(start, starts[index + 1]));
}
