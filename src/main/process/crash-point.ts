/** The moments of a task's life between which a crash leaves different things behind. */
type CrashPoint = 'reserved' | 'spawned' | 'mid-stream' | 'lingering' | 'answered' | 'captured' | 'committed';
/** The same within an apply or an undo. These name a file, or the whole `repository`, in place of a task. */
export type WritePoint = 'journaled' | 'deleted' | 'drafted' | 'renamed' | 'written';

/** Lets a test kill this process at a named moment, with FANFOLD_TEST_CRASH_AT=point:task. */
export function crashPoint(point: CrashPoint | WritePoint | 'migration' | 'pushed', task = ''): void {
  if (process.env.FANFOLD_TEST_CRASH_AT === `${point}:${task}`) process.kill(process.pid, 'SIGKILL');
}
