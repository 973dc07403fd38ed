/** The moments of a task's life between which a crash leaves different things behind. */
type CrashPoint = 'reserved' | 'spawned' | 'mid-stream' | 'answered' | 'captured' | 'committed';

/** Lets a test kill this process at a named moment, with FANFOLD_TEST_CRASH_AT=point:task. */
export function crashPoint(point: CrashPoint, task: string): void {
  if (process.env.FANFOLD_TEST_CRASH_AT === `${point}:${task}`) process.kill(process.pid, 'SIGKILL');
}
