// How a live run takes over the leaves of the run that it reuses.

import { isOfChecks } from '../../shared/problem.ts';
import type { Change, LeafInfo, RunFact } from '../../shared/run/model/events.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { pin, runRefs } from '../git/store.ts';
import { commitTree } from '../git/trees.ts';
import type { Recorder } from '../journal/recorder.ts';
import { patchPath, transcriptFile } from '../storage/data-folder.ts';
import { storeOf } from '../storage/project-store.ts';
import type { TaskContext } from './context.ts';
import {
  askedOf,
  type ReusableLeaf,
  readReuseIndex,
  reusableTranscript,
  type Steering,
  shareTranscript,
} from './reuse-index.ts';
import { saveChange } from './save-change.ts';

const loaded = new WeakMap<Recorder, Promise<{ leaves: Map<string, ReusableLeaf>; steering: Steering[] }>>();

function reuseIndexOf({ engine, recorder }: TaskContext): ReturnType<typeof loaded.get> {
  if (recorder.run.info.reuses !== undefined && !loaded.has(recorder)) {
    const reading = readReuseIndex(engine.home, recorder.run.info.id).then(({ leaves, steering }) => ({
      leaves: new Map(leaves.map((reusable) => [reusable.leaf.id, reusable])),
      steering,
    }));
    loaded.set(recorder, reading);
  }
  return loaded.get(recorder);
}

/** What finishes a leaf at no cost, if the earlier run finished one of the same identity. */
export async function reusedFacts(context: TaskContext, leaf: LeafInfo): Promise<RunFact[]> {
  const { engine, recorder } = context;
  const reusable = (await reuseIndexOf(context))?.leaves.get(leaf.id);
  if (!reusable || recorder.run.leaves.get(leaf.id)?.attempts.length) return [];
  const runId = recorder.run.info.id;
  await shareTranscript(reusableTranscript(engine.home, runId, leaf.id), transcriptFile(engine.home, runId, leaf.id));
  const { leaf: _earlier, commit: _commit, kept, ...reused } = reusable;
  const change = await changeOn(context, leaf, reusable);
  return [{ type: 'leaf.reused', leafId: leaf.id, change: change && { ...change, kept }, ...reused }];
}

/**
 * The reused leaf's files, as a commit on this run's start. That start has the same files as the old one, but may be
 * another commit.
 */
async function changeOn(
  { engine, recorder }: TaskContext,
  leaf: LeafInfo,
  reusable: ReusableLeaf,
): Promise<Change | undefined> {
  const { start } = leaf;
  if (!start || !reusable.commit) return undefined;
  const runId = recorder.run.info.id;
  const store = storeOf(engine, start.project);
  const earlierStart = reusable.leaf.start?.commit;
  if (reusable.commit === earlierStart) return { commit: start.commit, files: [], patch: '' };
  const commit =
    start.commit === earlierStart
      ? reusable.commit
      : await commitTree(store, reusable.commit, [start.commit], 'Reused work');
  await pin(store, runRefs(runId), commit);
  return saveChange(engine, runId, start, commit, patchPath(leaf.id, reusable.attempts.length));
}

/**
 * Carries a person's messages and choice over from the reused run to a task that is starting. If the task's first leaves
 * are unchanged, all its later leaves come along too. If only its input differs, just the messages do, and it runs again.
 */
export async function reuseSteering(context: TaskContext, firstLeaves: LeafInfo[]): Promise<void> {
  const { recorder } = context;
  const known = await reuseIndexOf(context);
  const [first] = firstLeaves;
  if (!known?.steering.length || !first) return;
  const { taskId, start } = first;
  const task = findTask(recorder.run, taskId);
  if (task.leafIds.length > 0 || task.messages.length > 0) return;

  const [ids, asked] = [firstLeaves.map(({ id }) => id).join(), askedOf(task)];
  const same = known.steering.find(({ firstLeafIds }) => firstLeafIds.join() === ids);
  const steering = same ?? known.steering.find((each) => asked !== undefined && each.asked === asked);
  if (!steering) return;
  const facts = steering.messages.map((message): RunFact => ({ type: 'task.revised', taskId, message, reopened: [] }));
  if (!same) return recorder.record(...facts);

  const history: RunFact[] = [];
  for (const reusable of same.leafIds.flatMap((id) => known.leaves.get(id) ?? [])) {
    const leaf = { ...reusable.leaf, taskId, start: reusable.leaf.start && start };
    history.push({ type: 'leaf.requested', leaf }, ...(await reusedFacts(context, leaf)));
  }
  const { candidates = [], choice } = same;
  if (candidates.length > 0) {
    const entered = candidates.map(({ agent, leafId }) => ({ agent, leafId }));
    history.unshift({ type: 'candidates.entered', taskId, candidates: entered });
  }
  for (const [index, { outcome }] of candidates.entries()) {
    // A failed check is not copied, since this run's checks may differ. If they do not, they are reused at no cost.
    if (outcome?.problem && !isOfChecks(outcome.problem))
      facts.push({ type: 'candidate.ended', taskId, candidate: index + 1, outcome });
  }
  if (choice) facts.push({ type: 'task.chosen', taskId, choice, reopened: [] });
  await recorder.record(...history, ...facts);
}
