import { listCopies } from '../../git/copy.ts';
import type { Store } from '../../git/store.ts';
import type { Recorder } from './recorder.ts';

const listed = new WeakMap<Recorder, Map<string, Promise<string[]>>>();

/** The files that `copy` and `.worktreeinclude` name. Each owner of a run searches once, so a resume finds new ones. */
export function copiesFor(recorder: Recorder, store: Store): Promise<string[]> {
  const byProject = listed.get(recorder) ?? new Map<string, Promise<string[]>>();
  const copies =
    byProject.get(store.top) ?? listCopies(store, recorder.run.info.settings.copy).then(({ files }) => files);
  listed.set(recorder, byProject.set(store.top, copies));
  return copies;
}
