import { useState } from 'react';
import { orToast } from './toast.tsx';

/** Runs one action at a time, and says `failure` with the reason if it throws. */
export function useAction(): [isBusy: boolean, act: typeof orToast] {
  const [isBusy, setBusy] = useState(false);
  async function act(failure: string, action: () => unknown): Promise<void> {
    if (isBusy) return;
    setBusy(true);
    await orToast(failure, action);
    setBusy(false);
  }
  return [isBusy, act];
}
