import { Fragment, type ReactNode } from 'react';

export const IS_MAC = navigator.platform.startsWith('Mac');

/** The keys are alternatives, each such as `Control+Shift+Z`. On macOS, Control stands for Command. */
export type Shortcut = [keys: string[], does: string];

export function Keys({ keys }: { keys: string }): ReactNode {
  return (
    <kbd className="min-w-5.5 shrink-0 whitespace-nowrap rounded-md border border-line-strong bg-card px-1.5 text-center font-sans text-ink text-sm">
      {keys.replace('Control+', IS_MAC ? '⌘' : 'Ctrl+')}
    </kbd>
  );
}

export function ShortcutList({ shortcuts }: { shortcuts: Shortcut[] }): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_1fr] items-baseline gap-x-4 gap-y-1.5">
      {shortcuts.map(([keys, does]) => (
        <Fragment key={does}>
          <dt className="flex gap-1">
            {keys.map((each) => (
              <Keys key={each} keys={each} />
            ))}
          </dt>
          <dd>{does}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
