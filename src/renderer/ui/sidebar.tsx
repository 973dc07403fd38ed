import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';

interface SidebarProps {
  label: string;
  side?: 'left' | 'right';
  children: ReactNode;
}

export function Sidebar({ label, side = 'left', children }: SidebarProps): ReactNode {
  return (
    <aside
      aria-label={label}
      className={classes(
        'flex shrink-0 flex-col gap-5 overflow-y-auto bg-panel px-3 py-4',
        side === 'left' ? 'w-52 border-r xl:w-58' : 'w-64 border-l xl:w-76',
      )}
    >
      {children}
    </aside>
  );
}

export function SidebarSection({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-2">
      <h2 className="truncate px-0.5 caption">{title}</h2>
      {children}
    </section>
  );
}

export function SidebarList({ children }: { children: ReactNode }): ReactNode {
  return <ul className="flex flex-col gap-0.5">{children}</ul>;
}

export function SidebarItem({ current, ...rest }: ComponentProps<'button'> & { current: boolean }): ReactNode {
  return (
    <li>
      <button
        type="button"
        aria-current={current}
        className={classes(
          'block w-full rounded-lg px-2.5 py-1.5 text-left',
          current ? 'bg-selected' : 'hover:bg-hover',
        )}
        {...rest}
      />
    </li>
  );
}
