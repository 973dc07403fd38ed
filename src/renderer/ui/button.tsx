import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';

const VARIANTS = {
  default: 'border-line-strong bg-raised enabled:hover:bg-hover',
  primary: 'border-transparent bg-action font-semibold text-white enabled:hover:brightness-95',
  danger: 'border-line-strong bg-raised text-bad enabled:hover:bg-hover',
  quiet: 'border-transparent text-muted enabled:hover:bg-hover enabled:hover:text-ink',
};

const SIZES = { small: 'h-6 gap-1 rounded-md px-2 text-sm', medium: 'h-8 gap-1.5 rounded-lg px-3' };

interface ButtonProps extends ComponentProps<'button'> {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  icon?: LucideIcon;
}

export function Button(props: ButtonProps): ReactNode {
  const { variant = 'default', size = 'medium', icon: Icon, className, children, onClick, ...rest } = props;
  return (
    <button
      type="button"
      // The second click of a double click would repeat the action, or hit the button that has taken this one's place.
      onClick={(event) => (event.detail > 1 ? event.preventDefault() : onClick?.(event))}
      className={classes(
        'inline-flex shrink-0 items-center justify-center whitespace-nowrap border disabled:opacity-50 aria-disabled:opacity-50',
        VARIANTS[variant],
        SIZES[size],
        className,
      )}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

interface IconButtonProps extends ComponentProps<'button'> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, className, ...rest }: IconButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={classes(
        'inline-flex size-6 shrink-0 items-center justify-center rounded-md text-muted disabled:opacity-50',
        'enabled:hover:bg-selected enabled:hover:text-ink aria-pressed:bg-selected aria-pressed:text-link',
        className,
      )}
      {...rest}
    >
      <Icon />
    </button>
  );
}

/** A button that reads as a link, for an action inside a line of text. */
export function TextButton(props: Omit<ButtonProps, 'variant' | 'size'>): ReactNode {
  const { icon: Icon, className, children, ...rest } = props;
  const look = classes('rounded-sm text-link hover:underline', Icon && 'flex items-center gap-1', className);
  return (
    <button type="button" className={look} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}
