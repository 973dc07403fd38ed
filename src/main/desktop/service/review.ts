import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { FanfoldError } from '../../../shared/problem.ts';
import { applyRun } from '../../landing/apply/apply-run.ts';
import { undoApply } from '../../landing/apply/undo-apply.ts';
import { checkoutRun } from '../../landing/results/checkout.ts';
import { asSeenWith, readSettledRun } from '../../landing/results/results.ts';
import { keepNotes, readNotes } from '../../landing/review/notes.ts';
import { commandToPaste, openFolder } from '../../landing/review/open-folder.ts';
import { countLines, readResult, readRevision, readSide, selectedPatch } from '../../landing/review/read-changes.ts';
import { checkRun } from './confine.ts';
import type { Desktop, Handlers } from './desktop.ts';

/** The only folders that the page may have opened. */
const checkouts = new Set<string>();
/** The runs whose notes the page has read, and so may write with no wait that could reorder two writes. */
const noted = new Set<string>();

/** Files of the person's were put back after a crash, which must not happen in silence. */
function tellOfRecovery({ shell }: Desktop): (detail: string) => void {
  return (detail) => void shell.inform('Files were put back', detail);
}

export const reviewHandlers: Handlers<'review'> = {
  async 'review.diff'({ runId, taskIds, firstOnly, candidate }, desktop) {
    const run = asSeenWith(await readSettledRun(desktop.engine, runId), taskIds, candidate);
    return JSON.stringify(await readResult(desktop.engine, run, taskIds, firstOnly));
  },

  'review.revision': async ({ runId, ...which }, desktop) =>
    JSON.stringify(await readRevision(desktop.engine, await readSettledRun(desktop.engine, runId), which)),

  'review.counts': async ({ runId }, desktop) =>
    countLines(desktop.engine, await readSettledRun(desktop.engine, runId)),

  'review.side': async ({ runId, taskId, blob }, desktop) =>
    readSide(desktop.engine, await readSettledRun(desktop.engine, runId), taskId, blob),

  async 'review.notes'({ runId }, desktop) {
    noted.add(runId);
    return readNotes(desktop.engine.home, runId);
  },

  async 'review.keep'({ runId, notes }, desktop) {
    if (!noted.has(runId)) await checkRun(desktop, runId);
    keepNotes(desktop.engine.home, runId, notes);
  },

  async 'review.check'({ runId, ...selection }, desktop) {
    return applyRun(desktop.engine, runId, { ...selection, check: true, onRecovery: tellOfRecovery(desktop) });
  },

  async 'review.apply'({ runId, ...selection }, desktop) {
    return applyRun(desktop.engine, runId, { ...selection, onRecovery: tellOfRecovery(desktop) });
  },

  async 'review.branch'({ runId, ...selection }, desktop) {
    const { branch } = await applyRun(desktop.engine, runId, { ...selection, onRecovery: tellOfRecovery(desktop) });
    return { commits: branch?.commits.length ?? 0, commands: branch?.commands ?? [] };
  },

  async 'review.undo'({ runId }, desktop) {
    return undoApply(desktop.engine, desktop.project.top, { runId, onRecovery: tellOfRecovery(desktop) });
  },

  async 'review.export'({ runId, taskIds, only }, desktop) {
    const patch = await selectedPatch(desktop.engine, await readSettledRun(desktop.engine, runId), taskIds, only);
    const filePath = await desktop.shell.chooseToSave({
      title: 'Export the patch',
      // Outside the repository, where it would become one more uncommitted file.
      defaultPath: join(homedir(), `fanfold-${runId}.patch`),
    });
    if (!filePath) return {};
    await writeFile(filePath, patch);
    return { file: filePath };
  },

  async 'review.redo'({ runId, taskIds }, desktop) {
    return desktop.ownRuns.start({ kind: 'redo', runId, taskIds });
  },

  async 'review.checkout'({ runId, taskIds, candidate }, desktop) {
    const { dir, resume, warnings } = await checkoutRun(desktop.engine, runId, taskIds, { candidate });
    checkouts.add(dir);
    return { dir, resume: resume && commandToPaste(dir, resume), warnings };
  },

  async 'review.open'({ dir, kind }) {
    if (!checkouts.has(dir)) throw new FanfoldError('not_found', { message: `${dir} is not a result’s folder.` });
    await openFolder(dir, kind);
  },

  async 'review.copy'({ text }, { shell }) {
    await shell.copy(text);
  },
};
