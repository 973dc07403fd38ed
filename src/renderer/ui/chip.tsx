import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';
import { TONE_TEXT, type Tone } from './tone.ts';

export function Chip({ tone = 'neutral', className, ...rest }: ComponentProps<'span'> & { tone?: Tone }): ReactNode {
  return (
    <span
      className={classes(
        'inline-flex h-4.5 shrink-0 items-center gap-1 whitespace-nowrap rounded-full bg-selected px-2 font-normal text-xs',
        TONE_TEXT[tone],
        className,
      )}
      {...rest}
    />
  );
}
