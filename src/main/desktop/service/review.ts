import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { countOfFiles } from '../../../shared/landing.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { applyRun, exportPatch, previewApply, resolutionOf, verifyRun } from '../../landing/apply/apply-run.ts';
import type { Listening } from '../../landing/apply/tested.ts';
import { applyToBranch } from '../../landing/apply/to-branch.ts';
import { undoApply } from '../../landing/apply/undo-apply.ts';
import type { Checkout } from '../../landing/results/checkout.ts';
import { checkoutRun } from '../../landing/results/checkout.ts';
import { readSettledRun } from '../../landing/results/selection.ts';
import { readUnticked } from '../../landing/results/ticks.ts';
import { authorOfLine } from '../../landing/review/line-author.ts';
import { keepNotes, readNotes } from '../../landing/review/notes.ts';
import { commandToPaste, openFolder } from '../../landing/review/open-folder.ts';
import { countLines, readResult, readRevision, readSide, readThreadDiff } from '../../landing/review/read-changes.ts';
import { readTicks, tick, untickTasks } from '../../landing/review/ticking.ts';
import { checkRun } from './confine.ts';
import type { Desktop, Handlers } from './desktop.ts';

/** The runs whose notes the page has read, and so may write with no wait that could reorder two writes. */
const noted = new Set<string>();

/** Files of the person's were put back after a crash, which must not happen in silence. */
function tellOfRecovery({ shell }: Desktop): (detail: string) => void {
  return (detail) => void shell.inform('Files were put back', detail);
}

/** The folders to try results in. The same result is not made twice, and the page may open no other. */
const made = new Map<string, Checkout>();
let verifying = new AbortController();
let writes: Promise<unknown> = Promise.resolve();

/** Ticks, applies and undos take their turns in the order that they came in. */
function inTurn<T>(write: () => Promise<T>): Promise<T> {
  const done = writes.then(write);
  writes = done.catch(() => undefined);
  return done;
}

/** Whatever reads the selection waits for this, and so does quitting, which must not cut an apply short. */
export function reviewWrites(): Promise<unknown> {
  return writes;
}

async function standingRun(desktop: Desktop, runId: string): Promise<Run> {
  await checkRun(desktop, runId);
  return asItStands(await readSettledRun(desktop.engine, runId));
}

export function listening(desktop: Desktop): Listening {
  return { signal: AbortSignal.any([desktop.pageSignal, verifying.signal]) };
}

export const reviewHandlers: Handlers<'review'> = {
  async 'review.diff'({ runId, firstOnly, ...wanted }, { engine }) {
    await writes;
    return JSON.stringify(await readResult(engine, await readSettledRun(engine, runId), wanted, firstOnly));
  },

  'review.revision': async ({ runId, ...which }, desktop) =>
    JSON.stringify(await readRevision(desktop.engine, await readSettledRun(desktop.engine, runId), which)),

  async 'review.thread'({ runId }, { engine }) {
    await writes;
    return JSON.stringify(await readThreadDiff(engine, await readSettledRun(engine, runId)));
  },

  'review.counts': async ({ runId }, desktop) =>
    countLines(desktop.engine, await readSettledRun(desktop.engine, runId)),

  'review.side': async ({ runId, taskId, blob }, desktop) =>
    readSide(desktop.engine, await readSettledRun(desktop.engine, runId), taskId, blob),

  async 'review.notes'({ runId }, desktop) {
    await writes;
    // First, since the notes of an earlier release hold ticks, which the next write of them would drop.
    const { tasks: unticked } = await readUnticked(desktop.engine, await standingRun(desktop, runId));
    noted.add(runId);
    return { notes: readNotes(desktop.engine.home, runId), unticked };
  },

  async 'review.keep'({ runId, notes }, desktop) {
    if (!noted.has(runId)) await checkRun(desktop, runId);
    keepNotes(desktop.engine.home, runId, notes);
  },

  'review.ticks': ({ runId, ...shown }, desktop) =>
    inTurn(async () => readTicks(desktop.engine, await standingRun(desktop, runId), shown)),

  'review.tick': ({ runId, range, taskId, ...which }, desktop) =>
    inTurn(async () => {
      const run = await standingRun(desktop, runId);
      await tick(desktop.engine, run, { range, taskId }, which);
      return readTicks(desktop.engine, run, { range, taskId });
    }),

  'review.untick': ({ runId, taskIds }, desktop) =>
    inTurn(async () => untickTasks(desktop.engine, await standingRun(desktop, runId), taskIds)),

  async 'review.author'({ runId, range, ...line }, desktop) {
    return { taskId: await authorOfLine(desktop.engine, await standingRun(desktop, runId), range, line) };
  },

  async 'review.check'({ runId, taskIds }, desktop) {
    await writes;
    return { preview: await previewApply(desktop.engine, runId, { taskIds, onRecovery: tellOfRecovery(desktop) }) };
  },

  async 'review.verify'({ runId, taskIds }, desktop) {
    await writes;
    await verifyRun(desktop.engine, runId, { taskIds, ...listening(desktop), onRecovery: tellOfRecovery(desktop) });
  },

  async 'review.stopVerify'() {
    verifying.abort();
    verifying = new AbortController();
  },

  'review.apply': ({ runId, ...wanted }, desktop) =>
    inTurn(async () => {
      const preview = await applyRun(desktop.engine, runId, { ...wanted, onRecovery: tellOfRecovery(desktop) });
      return { count: preview ? countOfFiles(preview) : 0 };
    }),

  async 'review.branch'({ runId, ...wanted }, desktop) {
    await writes;
    const options = { ...wanted, ...listening(desktop), onRecovery: tellOfRecovery(desktop) };
    const {
      commits = [],
      commands = [],
      uncommitted = [],
      tested,
    } = (await applyToBranch(desktop.engine, runId, options)) ?? {};
    return { commits: commits.length, commands, uncommitted, tested };
  },

  'review.undo': ({ runId }, desktop) =>
    inTurn(() => undoApply(desktop.engine, desktop.project.top, { runId, onRecovery: tellOfRecovery(desktop) })),

  async 'review.export'({ runId, taskIds }, desktop) {
    await writes;
    const { patch, uncommitted } = await exportPatch(desktop.engine, await readSettledRun(desktop.engine, runId), {
      taskIds,
    });
    const filePath = await desktop.shell.chooseToSave({
      title: 'Export the patch',
      // Outside the repository, where it would become one more uncommitted file.
      defaultPath: join(homedir(), `fanfold-${runId}.patch`),
    });
    if (!filePath) return { uncommitted };
    await writeFile(filePath, patch);
    return { file: filePath, uncommitted };
  },

  async 'review.resolve'({ runId, taskIds }, { engine, ownRuns }) {
    await writes;
    const needed = await resolutionOf(engine, runId, { taskIds });
    if (needed === 'redo') return ownRuns.start({ kind: 'redo', runId, taskIds });
    await ownRuns.send(runId, { type: 'resolve', taskIds: needed.between });
    return { runId };
  },

  async 'review.checkout'({ runId, ...wanted }, desktop) {
    await writes;
    const { dir, resume, warnings } = await checkoutRun(desktop.engine, runId, { ...wanted, made });
    return { dir, resume: resume && commandToPaste(dir, resume), warnings };
  },

  async 'review.open'({ dir, kind }) {
    if (![...made.values()].some((each) => each.dir === dir))
      throw new FanfoldError('not_found', { message: `${dir} is not a result’s folder.` });
    await openFolder(dir, kind);
  },

  async 'review.copy'({ text }, { shell }) {
    await shell.copy(text);
  },
};
