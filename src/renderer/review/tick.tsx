import type { ReactNode } from 'react';

interface TickProps {
  label: string;
  value: boolean | 'mixed';
  onChange: (isTicked: boolean) => void;
  disabled?: boolean;
  /** The words beside the box. */
  children?: ReactNode;
}

export function Tick({ label, value, onChange, disabled, children }: TickProps): ReactNode {
  return (
    <label className="flex shrink-0 items-center gap-1.5" title={children ? undefined : label}>
      <input
        type="checkbox"
        aria-label={label}
        className="size-3.5 shrink-0 accent-action"
        checked={value === true}
        disabled={disabled}
        ref={(box) => {
          if (box) box.indeterminate = value === 'mixed';
        }}
        onChange={(event) => onChange(event.target.checked)}
      />
      {children}
    </label>
  );
}
