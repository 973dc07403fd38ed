import { NETWORK_ALLOWED } from '../../shared/run/rules/revisions.ts';
import { request } from '../state/bridge.ts';
import { send, sendMessage } from '../state/send.ts';
import { toast, toastError } from '../ui/toast.tsx';

/** Stops one task, or the whole run. */
export async function stop(runId: string, taskId?: string): Promise<void> {
  await send(runId, { type: 'stop', taskId }).catch((error: unknown) =>
    toastError(`Could not stop ${taskId ?? 'the run'}`, error),
  );
}

export async function allowNetwork(runId: string, taskId: string): Promise<void> {
  await sendMessage(runId, taskId, NETWORK_ALLOWED, true).catch((error: unknown) =>
    toastError(`Could not go on with ${taskId}`, error),
  );
}

export async function copyTranscript(runId: string, leafIds: string[], raw: boolean): Promise<void> {
  await request('run.copy', { runId, leafIds, raw }).then(
    ({ isWhole }) =>
      isWhole
        ? toast('Copied the transcript')
        : toast('Copied the start of the transcript', '`fanfold logs` prints all of it.'),
    (error: unknown) => toastError('Could not copy the transcript', error),
  );
}
