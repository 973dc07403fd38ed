import { request } from '../state/bridge.ts';
import { toastError } from '../ui/toast.tsx';

/** Stops one task, or the whole run. */
export async function stop(runId: string, taskId?: string): Promise<void> {
  await request('run.stop', { runId, taskId }).catch((error: unknown) =>
    toastError(`Could not stop ${taskId ?? 'the run'}`, error),
  );
}
