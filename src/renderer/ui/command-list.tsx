import type { ReactNode } from 'react';
import type { ProposedCommand } from '../../shared/run/model/events.ts';
import { visible } from '../../shared/text.ts';
import { Chip } from './chip.tsx';

/** What a run would execute, by the file that asks for it, with nothing cut and nothing hidden. */
export function CommandList({ commands }: { commands: readonly (ProposedCommand & { isNew?: boolean })[] }): ReactNode {
  return [...Map.groupBy(commands, ({ source }) => source)].map(([source, group]) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list must scroll by keyboard.
    <section key={source} aria-label={source} tabIndex={0} className="flex flex-col gap-1.5 rounded-lg">
      <h3 className="wrap-anywhere font-medium text-muted text-sm">{source}</h3>
      <ul className="divide-y rounded-lg border bg-canvas">
        {[...new Map(group.map((each) => [JSON.stringify(each), each]))].map(([key, { purpose, command, isNew }]) => (
          <li key={key} className="px-2.5 py-1.5">
            <p className="wrap-anywhere flex items-center justify-between gap-2 text-muted text-sm">
              {purpose}
              {isNew && <Chip tone="warn">new</Chip>}
            </p>
            <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-sm">{visible(command)}</pre>
          </li>
        ))}
      </ul>
    </section>
  ));
}
