// What a person has unticked in a run. It is a file in the run's folder, which the window writes and every command reads.

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { parseJson } from '../../../shared/json.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import type { TaskCode } from '../../../shared/run/rules/selected-tasks.ts';
import { codeOfAll, everChanged, selectedTasks } from '../../../shared/run/rules/selected-tasks.ts';
import { readIfAny } from '../../git/disk.ts';
import type { Part } from '../../git/left-out.ts';
import { blocksOf } from '../../git/left-out.ts';
import { pin, runRefs } from '../../git/store.ts';
import { diffWithRenames, editTree, MODE } from '../../git/trees.ts';
import { notesFile, runDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';
import { readFileDiffs } from './file-diffs.ts';
import { asResults, mergeResults } from './task-code.ts';

const BlobRef = z.object({ mode: z.string(), id: z.string().regex(/^[0-9a-f]{40,64}$/) });
const Span = z.object({ start: z.int(), end: z.int() });

const UntickedPart = z.object({
  /** The snapshot of its repository. */
  base: z.string(),
  /** If it was unticked in one task's own change: it counts only where that task is. */
  taskId: z.string().optional(),
  path: z.string(),
  oldPath: z.string().optional(),
  from: BlobRef.optional(),
  to: BlobRef.optional(),
  blocks: z.array(z.object({ before: Span, after: Span, hunk: z.int() })).optional(),
  /** See `winnersAt`. */
  winners: z.string(),
});
export type UntickedPart = z.output<typeof UntickedPart>;

const Unticked = z.object({ tasks: z.array(z.string()), parts: z.array(UntickedPart) });
export type Unticked = z.output<typeof Unticked>;

export const ALL_TICKED: Unticked = { tasks: [], parts: [] };

function ticksFile(home: string, runId: string): string {
  return join(runDir(home, runId), 'selection.json');
}

export async function readUnticked(engine: Engine, run: Run): Promise<Unticked> {
  const file = ticksFile(engine.home, run.info.id);
  const text = readIfAny(file);
  if (text === undefined) return fromReviewNotes(engine, run);
  const unticked = Unticked.safeParse(parseJson(text)).data;
  if (unticked) return unticked;
  // Going on without it would apply what the person has rejected.
  throw new FanfoldError('journal', {
    message: `The selection in ${file} is damaged.`,
    next: 'Delete that file, and choose again.',
  });
}

export async function keepUnticked(home: string, runId: string, unticked: Unticked): Promise<void> {
  await mkdir(runDir(home, runId), { recursive: true, mode: 0o700 });
  await writeFileAtomic(ticksFile(home, runId), JSON.stringify(unticked), { mode: 0o600 });
}

/** A run that reuses another on the same snapshot starts with the same ticks. The caller holds the projects' locks. */
export async function carryTicks(engine: Engine, earlier: Run, runId: string): Promise<void> {
  const unticked = await readUnticked(engine, asItStands(earlier));
  if (unticked.tasks.length + unticked.parts.length === 0) return;
  for (const [project, base] of earlier.bases) {
    const blobs = unticked.parts
      .filter((part) => part.base === base)
      .flatMap(({ from, to }) => [from ?? [], to ?? []].flat());
    const store = storeOf(engine, project);
    await pin(
      store,
      runRefs(runId),
      await editTree(
        store,
        undefined,
        blobs.map(({ id }) => [id, { mode: MODE.file, id }]),
      ),
    );
  }
  await keepUnticked(engine.home, runId, unticked);
}

/** A file with no lines stays out through revisions. Another candidate's file of the same name is another file. */
export function winnersAt(run: Run): (path: string) => string {
  const contests = [...run.tasks.values()]
    .filter(({ choice }) => choice)
    .map((task) => ({ task, paths: new Set(everChanged(run, task)) }));
  return (path) =>
    contests.flatMap(({ task, paths }) => (paths.has(path) ? `${task.id} ${task.choice?.candidate}` : [])).join();
}

/** Those that can be in a tree of these tasks on `base`. */
export function partsAmong(
  run: Run,
  parts: readonly UntickedPart[],
  base: string,
  taskIds: readonly string[],
): (UntickedPart & Part)[] {
  const [ids, winners] = [new Set(taskIds), winnersAt(run)];
  return parts
    .filter((part) => part.base === base && (part.taskId === undefined || ids.has(part.taskId)))
    .map((part) => ({ ...part, byPath: part.winners === winners(part.path) }));
}

const ReviewTicks = z.object({ leftOut: z.array(z.string()), dropped: z.record(z.string(), z.array(z.int())) });

/** Journal format 2 came with ticks in `review.json`, each by the id of a file's patch in whichever diff was on show. */
async function fromReviewNotes(engine: Engine, run: Run): Promise<Unticked> {
  const notes = ReviewTicks.safeParse(parseJson(readIfAny(notesFile(engine.home, run.info.id)) ?? '')).data;
  if (!notes) return ALL_TICKED;
  const unticked: Unticked = { tasks: notes.leftOut, parts: [] };
  const winners = winnersAt(run);
  for (const [project, base] of Object.keys(notes.dropped).length > 0 ? run.bases : []) {
    const store = storeOf(engine, project);
    const here = (tasks: TaskState[]): TaskCode[] => codeOfAll(run, tasks).filter((code) => code.project === project);
    const combined = await mergeResults(engine, run, store, asResults(here(selectedTasks(run, [], notes.leftOut))));
    const shown = here([...run.tasks.values()]).map(({ task, start, commit }) => ({ taskId: task.id, start, commit }));
    for (const { taskId, start, commit } of [{ taskId: undefined, start: base, ...combined }, ...shown]) {
      const changes = await diffWithRenames(store, start, commit);
      for (const [at, { id, hunks }] of (await readFileDiffs(store, start, commit)).files.entries()) {
        const [change, dropped = []] = [changes[at], notes.dropped[id]];
        if (!change || dropped.length === 0) continue;
        const blocks =
          dropped.length < hunks
            ? (await blocksOf(store, change))?.filter(({ hunk }) => dropped.includes(hunk))
            : undefined;
        unticked.parts.push({ ...change, base, taskId, blocks, winners: winners(change.path) });
        // The same patch in a task's own row is the same change.
        delete notes.dropped[id];
      }
    }
  }
  await keepUnticked(engine.home, run.info.id, unticked);
  return unticked;
}
