import { dirname, join, resolve, sep } from 'node:path';
import { watch } from 'chokidar';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import type { Project } from '../../../shared/project.ts';
import { PROJECT_FILES } from '../agents/config.ts';
import { planPath } from '../repository/project-paths.ts';

/** Longer than the 50 ms in which chokidar drops a second change, so that a reader sees the last one. */
const SETTLE_MS = 100;

/** Tells of changes to `file`, to the folder of plans and to the project's config. Resolves once it is watching. */
export async function watchPlans(
  project: Project,
  file: string,
  signal: AbortSignal,
  onChange: () => void,
): Promise<void> {
  const folder = join(project.folder, PLANS_FOLDER);
  const files = [await planPath(project, file), ...PROJECT_FILES.map((name) => join(project.top, name))];
  if (signal.aborted) return;
  // The watch starts at the top, since the folders on the way may not exist yet.
  const isWanted = (path: string): boolean =>
    dirname(path) === folder || [folder, ...files].some((wanted) => (wanted + sep).startsWith(path + sep));
  const watcher = watch(project.top, { ignoreInitial: true, ignored: (path) => !isWanted(resolve(path)) });
  let timer: NodeJS.Timeout | undefined;
  watcher.on('all', () => {
    clearTimeout(timer);
    timer = setTimeout(onChange, SETTLE_MS);
  });
  await new Promise<void>((done) => {
    // Where a watch cannot be had, the window still reads again on getting the focus, and Save still checks.
    watcher.on('ready', done).on('error', () => done());
    signal.addEventListener('abort', () => {
      clearTimeout(timer);
      watcher.close().then(done, done);
    });
  });
}
