import { useTransition } from 'react';
import { toastError } from '../ui/toast.tsx';

/** Runs one action at a time, and says `failure` with the reason if it throws. */
export function useAction(): [isBusy: boolean, act: (failure: string, action: () => Promise<unknown>) => void] {
  const [isBusy, start] = useTransition();
  return [
    isBusy,
    (failure, action) =>
      start(async () => {
        await action().catch((error: unknown) => toastError(failure, error));
      }),
  ];
}
