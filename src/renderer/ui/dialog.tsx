import { Dialog as Base } from '@base-ui/react/dialog';
import type { ReactNode } from 'react';
import { classes } from './classes.ts';

export interface DialogProps {
  title: string;
  description?: string;
  onClose: () => void;
  /** The buttons at its foot, the main one last. */
  actions: ReactNode;
  /** Called for Enter in a field and for a `type="submit"` button. */
  onSubmit?: () => void;
  /** For content that needs room, such as a preview. */
  wide?: boolean;
  children?: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, description, onClose, actions, onSubmit, wide, children }: DialogProps): ReactNode {
  return (
    <Base.Root open onOpenChange={(open) => open || onClose()}>
      <Base.Portal>
        <Base.Backdrop className="fixed inset-0 bg-[#0008]" />
        <Base.Popup
          data-modal
          className={classes(
            'fixed top-1/2 left-1/2 -translate-1/2 rounded-xl border border-line-strong bg-panel shadow-popup outline-none',
            wide ? 'w-210 max-w-[94vw]' : 'w-120',
          )}
        >
          <form
            className="flex max-h-[85vh] flex-col gap-4 p-5"
            onSubmit={(event) => {
              event.preventDefault();
              onSubmit?.();
            }}
          >
            <div>
              <Base.Title className="font-semibold text-lg">{title}</Base.Title>
              {description && (
                <Base.Description className="wrap-anywhere mt-1 whitespace-pre-line text-muted">
                  {description}
                </Base.Description>
              )}
            </div>
            {children && <div className="-m-1 flex min-h-0 flex-col gap-4 overflow-y-auto p-1">{children}</div>}
            <div className="flex justify-end gap-2">{actions}</div>
          </form>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

interface SectionProps {
  title: string;
  count?: number;
  children: ReactNode;
}

/** A titled part of a dialog, which may be long. */
export function DialogSection({ title, count, children }: SectionProps): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list must scroll by keyboard.
    <section aria-label={title} tabIndex={0} className="wrap-anywhere flex min-w-0 flex-col gap-1.5 rounded-lg">
      <h3 className="font-medium text-muted text-sm">{count === undefined ? title : `${title} · ${count}`}</h3>
      {children}
    </section>
  );
}
