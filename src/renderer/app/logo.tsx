import type { ReactNode } from 'react';

/** A sheet of fanfold paper, seen from the side. */
export function Logo({ className }: { className: string }): ReactNode {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true" className={`shrink-0 fill-accent ${className}`}>
      <path d="M1 6.5 8 3v14.5L1 21z" />
      <path d="m8.5 3 7 3.5V21l-7-3.5z" opacity=".5" />
      <path d="M16 6.5 23 3v14.5L16 21z" />
    </svg>
  );
}
