import { Toggle } from '@base-ui/react/toggle';
import { ToggleGroup } from '@base-ui/react/toggle-group';
import type { ReactNode } from 'react';
import { classes } from './classes.ts';

interface SegmentedProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string; count?: number }[];
  onChange: (value: Value) => void;
  className?: string;
}

/** A choice of one among a few. Arrow keys move between them. */
export function Segmented<Value extends string>(props: SegmentedProps<Value>): ReactNode {
  const { label, value, options, onChange, className } = props;
  return (
    <ToggleGroup
      aria-label={label}
      value={[value]}
      onValueChange={([chosen]) => chosen && onChange(chosen)}
      className={classes('flex shrink-0 gap-0.5 rounded-lg border bg-canvas p-0.5', className)}
    >
      {options.map((option) => (
        <Toggle
          key={option.value}
          value={option.value}
          className="h-6.5 grow whitespace-nowrap rounded-md px-3 text-muted hover:text-ink data-pressed:bg-panel data-pressed:text-ink data-pressed:shadow-card dark:data-pressed:bg-selected"
        >
          {option.label}
          {option.count !== undefined && (
            <span className="ml-1.5 font-semibold text-warn tabular-nums">{option.count}</span>
          )}
        </Toggle>
      ))}
    </ToggleGroup>
  );
}
