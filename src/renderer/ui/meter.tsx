import type { ReactNode } from 'react';
import { classes } from './classes.ts';

interface MeterProps {
  label: string;
  /** The figures in words, for a screen reader. */
  text: string;
  spent: number;
  /** Drawn hatched, after what is spent. */
  reserved?: number;
  limit: number;
  className?: string;
}

export function Meter({ label, text, spent, reserved = 0, limit, className }: MeterProps): ReactNode {
  const width = (amount: number): string => `${limit > 0 ? Math.min(100, (100 * amount) / limit) : 0}%`;
  return (
    // biome-ignore lint/a11y/useSemanticElements: <meter> cannot draw two amounts.
    <div
      role="meter"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={limit}
      aria-valuenow={Math.min(spent, limit)}
      aria-valuetext={text}
      className={classes('flex h-2 overflow-hidden rounded-full bg-line', className)}
    >
      <div className={classes('shrink-0', spent > limit ? 'bg-bad' : 'bg-accent')} style={{ width: width(spent) }} />
      <div className="bg-hatched" style={{ width: width(reserved) }} />
    </div>
  );
}
