import type { ReactNode } from 'react';
import type { ProposedCommand } from '../../shared/run/model/spec.ts';
import { visible } from '../../shared/text.ts';
import { Chip } from './chip.tsx';
import { DialogSection } from './dialog.tsx';

type Listed = ProposedCommand & { badge?: string };

/** What a run would execute, by the file that asks for it. */
export function CommandList({ commands }: { commands: readonly Listed[] }): ReactNode {
  return [...Map.groupBy(commands, ({ source }) => source)].map(([source, group]) => (
    <DialogSection key={source} title={source}>
      <Commands commands={group} />
    </DialogSection>
  ));
}

/** With nothing cut and nothing hidden. */
export function Commands({ commands }: { commands: Pick<Listed, 'purpose' | 'command' | 'badge'>[] }): ReactNode {
  return (
    <ul className="divide-y rounded-lg border bg-canvas">
      {[...new Map(commands.map((each) => [JSON.stringify(each), each]))].map(([key, { purpose, command, badge }]) => (
        <li key={key} className="px-2.5 py-1.5">
          <p className="wrap-anywhere flex items-center justify-between gap-2 text-muted text-sm">
            {purpose}
            {badge && <Chip tone="warn">{badge}</Chip>}
          </p>
          <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-sm">{visible(command)}</pre>
        </li>
      ))}
    </ul>
  );
}
