import { useState } from 'react';
import { toastError } from './toast.tsx';

/** Runs one action at a time, and says `failure` with the reason if it throws. */
export function useAction(): [
  isBusy: boolean,
  act: (failure: string, action: () => Promise<unknown>) => Promise<void>,
] {
  const [isBusy, setBusy] = useState(false);
  async function act(failure: string, action: () => Promise<unknown>): Promise<void> {
    if (isBusy) return;
    setBusy(true);
    await action().catch((error: unknown) => toastError(failure, error));
    setBusy(false);
  }
  return [isBusy, act];
}
