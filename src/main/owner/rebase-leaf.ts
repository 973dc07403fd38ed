import type { LeafInfo } from '../../shared/run/model/events.ts';
import { isCheck, leavesOf } from '../../shared/run/model/select.ts';
import type { Attempt, Leaf } from '../../shared/run/model/state.ts';
import { keepTree } from '../git/merge.ts';
import { storeOf } from '../storage/project-store.ts';
import type { TaskContext } from '../tasks/context.ts';
/**
 * A leaf is known by the files that it starts from. When a task before it has run again and made the same files, that is
 * another commit, and a merge would set the leaf's changes against it. So its code is put on the commit that stands now.
 */
export async function onPresentStart(
  { engine, recorder }: TaskContext,
  leaf: LeafInfo,
  attempt: Attempt,
): Promise<Attempt> {
  const { run } = recorder;
  const { id: leafId, start, origin = leafId } = leaf;
  const { change } = attempt;
  const task = run.tasks.get(leaf.taskId);
  if (!start || !change || !task) return attempt;
  const isMoved = (each: Leaf): boolean =>
    (each.origin ?? each.id) === origin && !isCheck(each) && each.start?.commit !== start.commit;
  if (!leavesOf(run, task).some((each) => each.start && isMoved(each))) return attempt;
  const commit = await keepTree(storeOf(engine, start.project), run.info.id, change.commit, start.commit);
  if (commit !== change.commit) await recorder.record({ type: 'leaf.rebased', leafId, start: start.commit, commit });
  return { ...attempt, change: { ...change, commit } };
}
