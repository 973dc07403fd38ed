import { ChevronDown } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';
import { classes } from './classes.ts';

const BOX =
  'w-full min-w-0 rounded-lg border border-line-strong bg-canvas px-2.5 -outline-offset-1 placeholder:text-muted disabled:opacity-50 aria-invalid:border-bad';

export function Input({ className, ...rest }: ComponentProps<'input'>): ReactNode {
  return <input className={classes(BOX, 'h-8', className)} {...rest} />;
}

export function TextArea({ className, ...rest }: ComponentProps<'textarea'>): ReactNode {
  return <textarea className={classes(BOX, 'block resize-y py-1.5', className)} {...rest} />;
}

/** Its children are `<option>` elements. */
export function Select({ className, ...rest }: ComponentProps<'select'>): ReactNode {
  return (
    <span className={classes('relative block min-w-0', className)}>
      <select className={classes(BOX, 'h-8 appearance-none truncate pr-7')} {...rest} />
      <ChevronDown className="pointer-events-none absolute top-2.25 right-2 text-muted" />
    </span>
  );
}

export interface Labelling {
  label: string;
  hint?: string;
  error?: string;
}

interface FieldProps extends Labelling {
  /** Gets the props that tie the control to its label and its note. */
  children: (control: { id: string; 'aria-describedby'?: string; 'aria-invalid': boolean }) => ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps): ReactNode {
  const id = useId();
  const note = error ?? hint;
  return (
    <div className="flex min-w-0 flex-col gap-1.5">
      <label htmlFor={id} className="caption">
        {label}
      </label>
      {children({ id, 'aria-describedby': note && `${id}-note`, 'aria-invalid': error !== undefined })}
      {note && (
        <p id={`${id}-note`} className={classes('text-sm', error ? 'text-bad' : 'text-muted')}>
          {note}
        </p>
      )}
    </div>
  );
}
