import type { ReactNode } from 'react';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { Button } from './button.tsx';
import { CommandList } from './command-list.tsx';
import { Dialog } from './dialog.tsx';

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
      <CommandList commands={commands.map((each) => ({ ...each, isNew: !each.accepted && !isFirst }))} />
    </Dialog>
  );
}
