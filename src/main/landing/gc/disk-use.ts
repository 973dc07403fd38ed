import { forEachPaced, namesIn, statIfAny } from '../../git/disk.ts';
import { onDisk } from '../../git/paths.ts';

/** The bytes that removing `dir` would free. A file that is linked from elsewhere too frees none. */
export async function diskUse(dir: string): Promise<number> {
  let bytes = 0;
  const paths = [''];
  await forEachPaced(paths, (path) => {
    try {
      const stats = statIfAny(onDisk(dir, path));
      if (stats?.isDirectory()) for (const name of namesIn(onDisk(dir, path))) paths.push(`${path}/${name}`);
      if (stats?.isDirectory() || stats?.nlink === 1) bytes += stats.blocks * 512;
    } catch {
      // What a task made unreadable goes uncounted.
    }
  });
  return bytes;
}
