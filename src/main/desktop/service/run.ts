import { statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../../../shared/run/model/state.ts';
import { effectsOf } from '../../../shared/run/rules/edits.ts';
import { describeEffects } from '../../../shared/run/views/edit-text.ts';
import { mergeBudget } from '../../../shared/spend.ts';
import type { TranscriptPage } from '../../../shared/transcript.ts';
import type { Args } from '../../../shared/window/ipc.ts';
import { countChangedFiles } from '../../landing/review/live-changes.ts';
import { changedSinceSnapshot } from '../../landing/review/since-snapshot.ts';
import { commandsToGoOn } from '../../project/consent/resume-commands.ts';
import type { PreparedEdit } from '../../project/edits/prepare-edit.ts';
import { prepareAccept, prepareTasks } from '../../project/edits/prepare-edit.ts';
import { hasNewerPlan, prepareUpdate } from '../../project/edits/prepare-update.ts';
import { saveToPlan } from '../../project/edits/save-to-plan.ts';
import { commandsOfEdit } from '../../project/edits/send-edit.ts';
import { saveAsPlan } from '../../project/plans/plan-of-run.ts';
import { projectFile } from '../../project/repository/project-paths.ts';
import { awaitUpdate, readRun } from '../../reading/read-run.ts';
import { readTranscript } from '../../reading/transcript/transcript.ts';
import { searchTranscripts } from '../../reading/transcript/transcript-search.ts';
import { transcriptText } from '../../reading/transcript/transcript-text.ts';
import { transcriptFile } from '../../storage/data-folder.ts';
import { checkRun } from './confine.ts';
import type { Handlers } from './desktop.ts';

/** How long a request for an update may outlive the view that made it. */
const UPDATE_PATIENCE_MS = 2000;
/** How long panes that have read everything wait for more. The owner's writes wake nobody, so it is short. */
const [OUTPUT_PATIENCE_MS, LOOK_MS] = [40, 4];

let searching = new AbortController();

export const runHandlers: Handlers<'run'> = {
  'run.list': async (filter, { history, project }) => history.list(project.top, filter),

  async 'run.start'({ file, reuse: runId }, desktop) {
    if (runId !== undefined) await checkRun(desktop, runId);
    const reuse = runId === undefined ? undefined : { runId };
    const plan = { folder: desktop.project.folder, file: await projectFile(desktop.project, file), reuse };
    return desktop.ownRuns.start({ kind: 'plan', ...plan });
  },

  'run.update': ({ runId, ...known }, { engine }) =>
    awaitUpdate(engine, runId, known, AbortSignal.timeout(UPDATE_PATIENCE_MS)),

  'run.send': ({ runId, command }, { ownRuns }) => ownRuns.send(runId, command),

  async 'run.save'({ runId }, { engine, project }) {
    const run = await readRun(engine, runId);
    const file = await saveAsPlan(engine.home, { ...run, info: { ...run.info, folder: project.folder } });
    return { file: relative(project.folder, file).replaceAll(sep, '/') };
  },

  'run.edit': ({ runId, edit }, { engine, ownRuns }) => ownRuns.edit(runId, (run) => prepare(engine.home, run, edit)),

  async 'run.editCommands'({ runId, edit }, { engine, history, project }) {
    const run = await history.read(runId);
    return [
      ...(await commandsToGoOn(engine, project, run, false)),
      ...(await commandsOfEdit(engine.home, run, await prepare(engine.home, run, edit))),
    ];
  },

  async 'run.saveEdits'({ runId, ...wanted }, { engine, history, project }) {
    return { file: (await saveToPlan(engine.home, project, await history.read(runId), wanted)).replaceAll(sep, '/') };
  },

  async 'run.planChanges'({ runId }, { engine, history }) {
    const run = await history.read(runId);
    if (!(await hasNewerPlan(engine.home, run))) return {};
    const { command, notes } = await prepareUpdate(engine.home, run);
    return { lines: [...describeEffects(run, effectsOf(run, command.edit).effects), ...notes] };
  },

  async 'run.changedSince'({ runId }, { engine, history }) {
    const paths = await changedSinceSnapshot(engine, await history.read(runId));
    return { count: paths.length, first: paths.slice(0, 3) };
  },

  'run.again': ({ runId }, { ownRuns }) => ownRuns.start({ kind: 'again', runId }),

  async 'run.changedFiles'({ runId, leafId }, desktop) {
    return { count: await countChangedFiles(desktop.engine, await desktop.history.read(runId), leafId) };
  },

  async 'run.transcripts'({ runId, reads }, { engine }) {
    const read = (): Promise<TranscriptPage[]> =>
      Promise.all(reads.map(({ leafId, cursor, raw }) => readTranscript(engine, runId, leafId, cursor, raw)));
    const pages = await read();
    const isFollowing = reads.every(({ cursor }) => cursor !== 'tail' && 'after' in cursor);
    if (!isFollowing || pages.some(({ start, end }) => end > start)) return JSON.stringify(pages);
    const hasGrown = (): boolean =>
      reads.some(
        ({ leafId }, index) =>
          (statSync(transcriptFile(engine.home, runId, leafId), { throwIfNoEntry: false })?.size ?? 0) >
          (pages[index]?.size ?? 0),
      );
    for (let waited = 0; waited < OUTPUT_PATIENCE_MS && !hasGrown(); waited += LOOK_MS) await sleep(LOOK_MS);
    return JSON.stringify(await read());
  },

  async 'run.search'(search, desktop) {
    searching.abort();
    searching = new AbortController();
    const signal = AbortSignal.any([searching.signal, desktop.pageSignal]);
    await checkRun(desktop, search.runId);
    return searchTranscripts(desktop.engine, search, signal);
  },

  async 'run.copy'({ runId, leafIds, raw }, desktop) {
    const { text, isWhole } = await transcriptText(desktop.engine, runId, leafIds, raw);
    await desktop.shell.copy(text);
    return { isWhole };
  },
};

async function prepare(home: string, run: Run, edit: Args<'run.edit'>['edit']): Promise<PreparedEdit> {
  if (edit.kind === 'accept') return prepareAccept(home, run, edit.prompts);
  const { command, ...prepared } = await (edit.kind === 'update'
    ? prepareUpdate(home, run)
    : prepareTasks(home, run, edit));
  const how =
    edit.kind === 'update'
      ? { budget: mergeBudget(command.budget ?? {}, edit.budget) }
      : { restart: true, mayRedo: edit.mayRedo };
  return { ...prepared, command: { ...command, ...how } };
}
