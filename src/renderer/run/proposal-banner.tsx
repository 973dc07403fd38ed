import { ShieldQuestionMark } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Run } from '../../shared/run/model/state.ts';
import { Button } from '../ui/button.tsx';
import { CommandList } from '../ui/command-list.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { useApproval } from './use-approval.ts';

/** For a coordinator's run that waits for a person. They can say yes only with its commands in sight. */
export function ProposalBanner({ run: { info, proposal } }: { run: Run }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { isBusy, answer } = useApproval(info.id);
  const reject = (
    <Button variant="danger" disabled={isBusy} onClick={() => answer(false)}>
      Reject
    </Button>
  );
  const actions = (
    <>
      <Button onClick={() => setOpen(false)}>Not now</Button>
      {reject}
      <Button variant="primary" disabled={isBusy} onClick={() => answer(true)}>
        Approve and run
      </Button>
    </>
  );
  return (
    <section
      aria-label="Approval of the run"
      className="flex shrink-0 items-center gap-2.5 border-b bg-warn/8 px-4 py-2"
    >
      <ShieldQuestionMark className="size-5 text-warn" />
      <div className="min-w-0 grow">
        <p className="font-medium">An agent has proposed this run. Nothing starts until you approve it.</p>
        <p className="truncate text-muted text-sm" title={info.coordinator?.goal}>
          Goal: {info.coordinator?.goal}
        </p>
      </div>
      {reject}
      <Button variant="primary" onClick={() => setOpen(true)}>
        See what it executes…
      </Button>
      {isOpen && (
        <Dialog
          title="This run will execute these commands"
          description="An agent in a chat has proposed them. They run on your machine, with your permissions."
          onClose={() => setOpen(false)}
          actions={actions}
        >
          <CommandList commands={proposal?.commands ?? []} />
        </Dialog>
      )}
    </section>
  );
}
