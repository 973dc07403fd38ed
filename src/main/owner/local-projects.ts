// Each owner of a run looks at the user's folder once, so a resume finds what is new there.

import { type LocalProject, readLocalProject } from '../executor/local-project.ts';
import { foldersOfRepository } from '../git/repository.ts';
import type { Store } from '../git/store.ts';
import type { Recorder } from '../journal/recorder.ts';
import { baseOf } from '../landing/results/task-code.ts';
import { projectsOf } from '../storage/project-store.ts';
import type { RunContext } from '../tasks/context.ts';

function oncePerOwner<T>(): (recorder: Recorder, top: string, read: () => Promise<T>) => Promise<T> {
  const known = new WeakMap<Recorder, Map<string, Promise<T>>>();
  return (recorder, top, read) => {
    const byProject = known.get(recorder) ?? new Map<string, Promise<T>>();
    const answer = byProject.get(top) ?? read();
    known.set(recorder, byProject.set(top, answer));
    return answer;
  };
}

const [projects, folders] = [oncePerOwner<LocalProject>(), oncePerOwner<string[]>()];

export function localProjectOf({ engine, recorder }: RunContext, store: Store): Promise<LocalProject> {
  const { run } = recorder;
  return projects(recorder, store.top, () =>
    readLocalProject(engine, store, baseOf(run, store.top), run.info.settings),
  );
}

/** What the fence keeps a run's tasks from writing to: its repositories, and Fanfold's own folders. */
export async function closedFolders({ engine, recorder }: RunContext): Promise<string[]> {
  const ofProject = (top: string): Promise<string[]> =>
    foldersOfRepository(top).then(
      ({ commonDir, worktrees }) => [commonDir, ...worktrees],
      // A script's folder need not be a repository.
      () => [top],
    );
  const each = projectsOf(recorder.run).map((top) => folders(recorder, top, () => ofProject(top)));
  return [engine.home, engine.work, ...(await Promise.all(each)).flat()];
}
