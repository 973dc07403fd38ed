import type { ReactNode } from 'react';
import { useCommandsQuestion } from '../state/consent.ts';
import { Button } from '../ui/button.tsx';
import { CommandList } from '../ui/command-list.tsx';
import { Dialog } from '../ui/dialog.tsx';

export function CommandsDialog(): ReactNode {
  const question = useCommandsQuestion();
  if (!question) return null;
  const { commands, answer } = question;
  const isFirst = commands.every(({ accepted }) => !accepted);
  const actions = (
    <>
      <Button onClick={() => answer(false)}>Cancel</Button>
      <Button variant="primary" onClick={() => answer(true)}>
        Allow and run
      </Button>
    </>
  );
  return (
    <Dialog
      title="This run will execute these commands"
      description="They run on your machine, with your permissions. You will be asked again when they change."
      onClose={() => answer(false)}
      actions={actions}
    >
      <CommandList
        commands={commands.map((each) => ({ ...each, badge: each.accepted || isFirst ? undefined : 'new' }))}
      />
    </Dialog>
  );
}
