import type { ReactNode } from 'react';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { visible } from '../../shared/text.ts';
import { Button } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Dialog } from '../ui/dialog.tsx';

interface CommandsDialogProps {
  commands: PlannedCommand[];
  onAccept: () => void;
  onClose: () => void;
}

export function CommandsDialog({ commands, onAccept, onClose }: CommandsDialogProps): ReactNode {
  const isFirst = commands.every(({ accepted }) => !accepted);
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" onClick={onAccept}>
        Allow and run
      </Button>
    </>
  );
  return (
    <Dialog
      title="This run will execute these commands"
      description="They run on your machine, with your permissions. You will be asked again when they change."
      onClose={onClose}
      actions={actions}
    >
      {[...Map.groupBy(commands, ({ source }) => source)].map(([source, group]) => (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list must scroll by keyboard.
        <section key={source} aria-label={source} tabIndex={0} className="flex flex-col gap-1.5 rounded-lg">
          <h3 className="wrap-anywhere font-medium text-muted text-sm">{source}</h3>
          <ul className="divide-y rounded-lg border bg-canvas">
            {[...new Map(group.map((each) => [each.purpose + each.fingerprint, each]))].map(
              ([key, { purpose, command, accepted }]) => (
                <li key={key} className="px-2.5 py-1.5">
                  <p className="wrap-anywhere flex items-center justify-between gap-2 text-muted text-sm">
                    {purpose}
                    {!accepted && !isFirst && <Chip tone="warn">new</Chip>}
                  </p>
                  <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-sm">{visible(command)}</pre>
                </li>
              ),
            )}
          </ul>
        </section>
      ))}
    </Dialog>
  );
}
