import { Toast } from '@base-ui/react/toast';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { toProblem } from '../../shared/problem.ts';
import { explain } from './advice.ts';
import { ToneIcon } from './notice.tsx';

const manager = Toast.createToastManager();

/** Says that something was done. */
export function toast(title: string, description?: string): void {
  manager.add({ title, description });
}

/** Says that something was not done, and why. It stays longer, since there is more to read. */
export function toastError(title: string, error: unknown): void {
  manager.add({ title, description: explain(toProblem(error)), type: 'error', timeout: 15_000 });
}

export function dismissToasts(): void {
  manager.close();
}

/** Runs `action` at once, and says `failure` with the reason if it throws. */
export async function orToast(failure: string, action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    toastError(failure, error);
  }
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Portal>
        <Toast.Viewport className="fixed right-4 bottom-4 z-10 flex w-90 flex-col-reverse gap-2">
          <ToastList />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}

function ToastList(): ReactNode {
  return Toast.useToastManager().toasts.map((each) => (
    <Toast.Root
      key={each.id}
      toast={each}
      swipeDirection={[]}
      className="flex gap-2 rounded-lg border border-line-strong bg-raised p-3 shadow-popup data-limited:hidden"
    >
      <ToneIcon tone={each.type === 'error' ? 'bad' : 'good'} className="mt-0.75" />
      <div className="wrap-anywhere min-w-0 grow">
        <Toast.Title className="font-medium" />
        <Toast.Description className="line-clamp-12 whitespace-pre-wrap text-muted text-sm" />
      </div>
      <Toast.Close
        aria-label="Dismiss"
        aria-hidden={false}
        className="size-5 rounded-sm p-0.75 text-muted hover:text-ink"
      >
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
