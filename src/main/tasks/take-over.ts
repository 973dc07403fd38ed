// How a live run takes over the leaves of the run that it reuses.

import { isOfChecks } from '../../shared/problem.ts';
import type { Change, LeafInfo, RunFact } from '../../shared/run/model/events.ts';
import { pin, runRefs } from '../git/store.ts';
import { commitTree } from '../git/trees.ts';
import type { Recorder } from '../journal/recorder.ts';
import { findTask } from '../reading/read-run.ts';
import { patchPath, transcriptFile } from '../storage/data-folder.ts';
import { storeOf } from '../storage/project-store.ts';
import type { RunContext } from './context.ts';
import {
  askedOf,
  type Guidance,
  type Offer,
  offeredTranscript,
  readInheritance,
  shareTranscript,
} from './inheritance.ts';
import { saveChange } from './save-change.ts';

const loaded = new WeakMap<Recorder, Promise<{ offers: Map<string, Offer>; guidance: Guidance[] }>>();

function inheritanceOf({ engine, recorder }: RunContext): ReturnType<typeof loaded.get> {
  if (recorder.run.info.reuses !== undefined && !loaded.has(recorder)) {
    const reading = readInheritance(engine.home, recorder.run.info.id).then(({ offers, guidance }) => ({
      offers: new Map(offers.map((offer) => [offer.leaf.id, offer])),
      guidance,
    }));
    loaded.set(recorder, reading);
  }
  return loaded.get(recorder);
}

/** What finishes a leaf at no cost, if the earlier run finished one of the same identity. */
export async function takeOverFacts(context: RunContext, leaf: LeafInfo): Promise<RunFact[]> {
  const { engine, recorder } = context;
  const offer = (await inheritanceOf(context))?.offers.get(leaf.id);
  if (!offer || recorder.run.leaves.get(leaf.id)?.attempts.length) return [];
  const runId = recorder.run.info.id;
  await shareTranscript(offeredTranscript(engine.home, runId, leaf.id), transcriptFile(engine.home, runId, leaf.id));
  const { leaf: _earlier, commit: _commit, kept, ...reused } = offer;
  const change = await changeOn(context, leaf, offer);
  return [{ type: 'leaf.reused', leafId: leaf.id, change: change && { ...change, kept }, ...reused }];
}

/** The same tree on the new start. That start has the files of the old one, but perhaps another history. */
async function changeOn({ engine, recorder }: RunContext, leaf: LeafInfo, offer: Offer): Promise<Change | undefined> {
  const { start } = leaf;
  if (!start || !offer.commit) return undefined;
  const runId = recorder.run.info.id;
  const store = storeOf(engine, start.project);
  const earlierStart = offer.leaf.start?.commit;
  if (offer.commit === earlierStart) return { commit: start.commit, files: [], patch: '' };
  const commit =
    start.commit === earlierStart ? offer.commit : await commitTree(store, offer.commit, [start.commit], 'Reused work');
  await pin(store, runRefs(runId), commit);
  return saveChange(engine, runId, start, commit, patchPath(leaf.id, offer.attempts.length));
}

/**
 * Gives a task that begins what a person did for it in the earlier run. If its first leaves are unchanged, that
 * is its whole history. If only its input differs, it is their messages, as for a stale task.
 */
export async function inheritGuidance(context: RunContext, firstLeaves: LeafInfo[]): Promise<void> {
  const { recorder } = context;
  const inheritance = await inheritanceOf(context);
  const [first] = firstLeaves;
  if (!inheritance?.guidance.length || !first) return;
  const { taskId, start } = first;
  const task = findTask(recorder.run, taskId);
  if (task.leafIds.length > 0 || task.messages.length > 0) return;

  const [ids, asked] = [firstLeaves.map(({ id }) => id).join(), askedOf(recorder.run, task)];
  const same = inheritance.guidance.find(({ firstLeafIds }) => firstLeafIds.join() === ids);
  const guidance = same ?? inheritance.guidance.find((each) => asked !== undefined && each.asked === asked);
  if (!guidance) return;
  const nothingElse = { stale: [], reopened: [] };
  const facts = guidance.messages.map(
    (message): RunFact => ({ type: 'task.revised', taskId, message, ...nothingElse }),
  );
  if (!same) return recorder.record(...facts);

  const history: RunFact[] = [];
  for (const offer of same.leafIds.flatMap((id) => inheritance.offers.get(id) ?? [])) {
    const leaf = { ...offer.leaf, taskId, start: offer.leaf.start && start };
    history.push({ type: 'leaf.requested', leaf }, ...(await takeOverFacts(context, leaf)));
  }
  const { candidates = [], choice } = same;
  if (candidates.length > 0) {
    const entered = candidates.map(({ agent, leafId }) => ({ agent, leafId }));
    history.unshift({ type: 'candidates.entered', taskId, candidates: entered });
  }
  for (const [index, { outcome }] of candidates.entries()) {
    // The checks may have changed, so what they said is found anew: at no cost, if they have not.
    if (outcome?.problem && !isOfChecks(outcome.problem))
      facts.push({ type: 'candidate.ended', taskId, candidate: index + 1, outcome });
  }
  if (choice) facts.push({ type: 'task.chosen', taskId, choice, ...nothingElse });
  await recorder.record(...history, ...facts);
}
